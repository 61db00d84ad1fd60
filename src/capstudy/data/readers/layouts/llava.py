"""LLaVA's training conversations, and the answers that its evaluation scripts write."""

from typing import Any

from capstudy.data.readers.columns import FILES, IDS, first_column, is_caption_name
from capstudy.data.readers.fields import cells_at
from capstudy.data.readers.printed import parsed
from capstudy.data.readers.reader import InputFile, TableReader
from capstudy.data.readers.table import Table, UnrecognisedError


class Conversations(TableReader):
    """Reads the assistant's single turn as the caption. The turns may also be chat messages."""

    signatures = tuple(
        (image, turns)
        for turns in ("conversations", "messages")
        for image in ("image", "images", "image_id", "id")
    )

    def arrange(self, table: Table, file: InputFile) -> Table:
        named = (is_caption_name(name, file.columns, file.role) for name in table.header)
        if file.columns.captions or any(named):
            return table
        column = "conversations" if table.find("conversations") else "messages"
        replies: list[Any] = []
        for row, turns in enumerate(map(parsed, cells_at(table, column))):
            found = _replies(turns if isinstance(turns, list) else [])
            if len(found) != 1:
                paths = [f"{column}.{path}" for path in found][:2]
                raise UnrecognisedError(
                    f"{table.place(row)}: the assistant has {len(found)} turns, where a caption is "
                    f"one; choose with {file.role.option('caption', *paths)}"
                )
            replies += found.values()
        return table.with_column("assistant", replies).with_defaults(caption="assistant")


def _replies(turns: list[Any]) -> dict[str, Any]:
    """What the assistant said, by its path in the conversation."""
    return {
        f"{at}.{said}": turn.get(said)
        for at, turn in enumerate(turns)
        for speaker, said in (("from", "value"), ("role", "content"))
        if isinstance(turn, dict) and turn.get(speaker) in ("gpt", "assistant")
    }


class Answers(TableReader):
    """Reads LLaVA's answers.

    An answer names only its question, so the questions' ids must be the images' ids.
    """

    signatures = (("question_id", "text"),)

    def arrange(self, table: Table, file: InputFile) -> Table:
        named = first_column(table, *IDS, *FILES)
        return table if named else table.with_defaults(image_id="question_id")
