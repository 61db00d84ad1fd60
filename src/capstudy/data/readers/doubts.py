"""Signs, in a table's own cells, that the column which was chosen would give a wrong score."""

import re
from collections.abc import Sequence
from itertools import pairwise
from statistics import fmean

from capstudy.data.readers.advice import advice, offers_of
from capstudy.data.readers.contents import is_sentence, seems_asked, texts_of
from capstudy.data.readers.headers import PROMPT, TRUTH, named
from capstudy.data.readers.paths import SEPARATORS, WHOLE, leaves
from capstudy.data.readers.reader import InputFile
from capstudy.data.readers.table import Table
from capstudy.errors import InputError

_SENTENCE_END = re.compile(r"[.!?。]\s*$")
_SEVERAL_SENTENCES = re.compile(r"[.!?] +[A-Z]|。.")
_AFRESH = re.compile(r"(?i)(an?|two|three|four|some|several)\b")
# A word that says something, or two characters of a script that is written without spaces.
_TERM = re.compile(r"[\u0e00-\ud7af]{2}|\b(?!(?:the|and|are|with|there|that)\b)[^\W\d_]{3,}")


def terms(text: str) -> set[str]:
    return set(_TERM.findall(text.lower()))


def refuse_prompts(table: Table, path: str, unread: Sequence[str], file: InputFile) -> None:
    """Refuse a column that repeats itself beside one of sentences that differ from row to row."""
    unread = [other.removeprefix(table.prefix) for other in unread]
    known = named(unread, PROMPT) + (named(unread, TRUTH) if file.role.is_results else [])
    varied = [other for other in unread if other not in known and not seems_asked(table, other)]
    if varied and seems_asked(table, path):
        raise InputError(
            f"{table.path}: '{path}' asks questions or repeats itself, as a prompt does; "
            + advice(file.role, caption=offers_of(table, [*varied, path]))
        )


def refuse_joined(table: Table, path: str, file: InputFile) -> None:
    """Refuse a column in which each cell seems to hold all the references of its image."""
    if path.rpartition(".")[2] in (*SEPARATORS, WHOLE, "txt"):
        return
    if any(len(leaves(cell)) > 1 for cell in table.sample.cells(path)):
        return
    texts = texts_of(table.sample, path)
    for step, separator in SEPARATORS.items():
        cells = [[part.strip() for part in text.split(separator)] for text in texts]
        cells = [list(filter(None, parts)) for parts in cells]
        joined = [parts for parts in cells if len(parts) > 1 and _mostly_sentences(parts)]
        is_in_prose = step in ("lines", "semicolons")
        if 4 * len(joined) > len(cells) and (not is_in_prose or _are_alternatives(joined, file)):
            offers = {f"{table.prefix}{path}.{step}": joined[0][0]}
            offers[f"{table.prefix}{path}.{WHOLE}"] = separator.join(joined[0])
            raise InputError(
                f"{table.path}: each cell under '{path}' may hold several references, as {step} "
                f"divide it; {advice(file.role, caption=offers)}"
            )


def _mostly_sentences(parts: Sequence[str]) -> bool:
    return 2 * sum(map(is_sentence, parts)) > len(parts)


def _are_alternatives(cells: Sequence[Sequence[str]], file: InputFile) -> bool:
    """Whether the lines of these cells each describe the whole image, and make no paragraph."""
    lines = [line for parts in cells for line in parts]
    line_length, cell_length = fmean(map(len, lines)), fmean(len("".join(parts)) for parts in cells)
    # The lines of a wrapped paragraph end in the middle of a sentence, except for the last.
    last_ends = fmean(bool(_SENTENCE_END.search(parts[-1])) for parts in cells)
    other_ends = fmean(bool(_SENTENCE_END.search(line)) for parts in cells for line in parts[:-1])
    repeats = (bool(terms(one) & terms(two)) for parts in cells for one, two in pairwise(parts))
    # A paragraph goes on with "The dog", whereas another reference starts afresh with "A dog".
    afresh = fmean(bool(_AFRESH.match(line)) for parts in cells for line in parts[1:])
    return (
        (afresh > 0.6 or file.other.caption_length**2 < line_length * cell_length)
        and last_ends - other_ends < 0.5
        and fmean(bool(_SEVERAL_SENTENCES.search(line)) for line in lines) < 0.3
        and fmean(repeats) >= 0.5
    )
