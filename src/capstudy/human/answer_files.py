"""Answers that come back as files: from Mechanical Turk, from Label Studio, or a table."""

import re
import shutil
import unicodedata
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

from capstudy.data.readers.decoding import UnrecognisedError
from capstudy.data.readers.paths import header_key
from capstudy.data.readers.rows import read_rows
from capstudy.data.readers.table import Table, cell_text
from capstudy.errors import InputError
from capstudy.human.protocols import PROTOCOLS
from capstudy.human.rounds import Answer, Round, answer_files
from capstudy.store.atomic import atomic
from capstudy.store.damage import damaged
from capstudy.store.fingerprint import file_digest
from capstudy.store.format import Format
from capstudy.store.records import read_record, write_record

RECEIPT = Format("answers-receipt", 1)
_PACKED = re.compile(r"(i[0-9a-f]{12})=([a-z.]*)")
_ANSWER_COLUMN = re.compile(r"answers?(\d*)")


class Line(NamedTuple):
    place: str
    answer: Answer
    # Whether the requester rejected the answer.
    void: bool = False
    submitted: datetime = datetime.min


def imported_answers(issued: Round) -> list[Answer]:
    """Return the answers from every file in the round's answers/, without duplicates."""
    lines = [line for path in answer_files(issued.folder) for line in _read_kept(path, issued)]
    lines.sort(key=lambda line: line.submitted)
    void = {line.answer for line in lines if line.void}
    return list(dict.fromkeys(line.answer for line in lines if line.answer not in void))


def keep_answers(issued: Round, path: Path) -> None:
    """Copy a file into a round's answers/, numbered so that it is read after the earlier files."""
    kept = answer_files(issued.folder)
    if file_digest(path) not in map(file_digest, kept):
        last = max(
            (int(file.name[:4]) for file in kept if re.match(r"\d{4}-", file.name)), default=0
        )
        copy = issued.folder / "answers" / f"{last + 1:04d}-{path.name}"
        write_record(_receipt(copy), {"answers": len(read_answers(path, issued))}, RECEIPT)
        with atomic(copy) as temporary:
            shutil.copyfile(path, temporary)


def _receipt(copy: Path) -> Path:
    """Return the path of the record of how many answers an imported file held.

    The number is recorded because a table that is cut short still parses.
    """
    return copy.with_name(f".{copy.name}.json")


def _read_kept(path: Path, issued: Round) -> list[Line]:
    if not path.stat().st_size:
        raise damaged(path, "it is empty")
    lines, receipt = read_answers(path, issued), _receipt(path)
    if receipt.exists() and len(lines) < (imported := read_record(receipt, RECEIPT)["answers"]):
        raise damaged(path, f"it holds {len(lines):,} of the {imported:,} imported answers")
    return lines


def read_answers(path: Path, issued: Round) -> list[Line]:
    lines = []
    for line in read_lines(path):
        judge, item, choices = line.answer
        if line.void or choices:
            if not judge:
                raise InputError(f"{line.place}: the judge is not named. Fill that column in.")
            if not line.void and (fault := issued.fault(item, choices)):
                raise InputError(f"{line.place}: {fault}.")
            lines.append(line)
    return lines


def read_lines(path: Path) -> list[Line]:
    """Read every row of a file of answers, without checks and including the unanswered rows."""
    readers = {("WorkerId",): _mturk, ("item",): _plain, ("data", "annotations"): _label_studio}
    for columns, reader in readers.items():
        try:
            table = read_rows(path, columns)
        except UnrecognisedError:
            continue
        return list(reader(table))
    read_rows(path)
    raise InputError(
        f"{path} holds no answers that can be read. Give Mechanical Turk's results, Label Studio's "
        "export, or a table with the columns judge, item and answer."
    )


def _choices(*cells: object) -> tuple[str, ...]:
    """Return the choices that the cells spell out. A button's label stands for its choice."""
    text = unicodedata.normalize("NFKC", " ".join(map(cell_text, cells))).casefold()
    for protocol in PROTOCOLS.values():
        for choice, label in protocol.choices.items():
            text = text.replace(label.casefold(), choice)
    return tuple(re.findall(r"\w+", text))


def _plain(table: Table) -> Iterator[Line]:
    """Read a plain table with the columns judge, item and answer.

    This also reads Label Studio's CSV and JSON-MIN, where the judge is the `annotator`.
    """
    judges = table.texts(
        "annotator" if table.find("annotator") and not table.find("judge") else "judge"
    )
    matches = {
        index: _ANSWER_COLUMN.fullmatch(header_key(name)) for index, name in enumerate(table.header)
    }
    numbered = sorted((int(match[1] or 0), index) for index, match in matches.items() if match)
    if not numbered or len({number for number, _ in numbered}) < len(numbered):
        raise InputError(
            f"{table.path} needs one column 'answer', or answer_1, answer_2 and so on."
        )
    for row, (judge, item) in enumerate(zip(judges, table.texts("item"), strict=True)):
        choices = _choices(*(table.columns[index][row] for _, index in numbered))
        yield Line(table.place(row), Answer(judge, item.lower(), choices))


def _mturk(table: Table) -> Iterator[Line]:
    columns = [
        index for index, name in enumerate(table.header) if header_key(name).startswith("answer")
    ]
    statuses, times = (
        table.texts(name) if table.find(name) else [""] * table.size
        for name in ("AssignmentStatus", "SubmitTime")
    )
    for row, (worker, status) in enumerate(zip(table.texts("WorkerId"), statuses, strict=True)):
        void = status.casefold() == "rejected"
        packed = _PACKED.findall(
            " ".join(cell_text(table.columns[index][row]) for index in columns)
        )
        if not packed and not void:
            raise InputError(f"{table.place(row)}: no Answer column holds the template's answers.")
        for item, choices in packed:
            answer = Answer(worker, item, _choices(choices))
            yield Line(table.place(row), answer, void, _submitted(times[row]))


def _submitted(text: str) -> datetime:
    """Parse a time such as `Mon Mar 04 10:00:00 PST 2024`.

    Any other text gives the earliest time, so that rows without a time stay in their order.
    """
    try:
        return datetime.strptime(re.sub(r" P[SD]T ", " ", text), "%a %b %d %H:%M:%S %Y")
    except ValueError:
        return datetime.min


def _label_studio(table: Table) -> Iterator[Line]:
    tasks = zip(table.cells("data"), table.cells("annotations"), strict=True)
    for row, (data, annotations) in enumerate(tasks):
        try:
            item = str(data["item"])
            for annotation in annotations:
                if not annotation.get("was_cancelled"):
                    yield Line(table.place(row), _annotation(item, annotation))
        except (KeyError, TypeError, ValueError, AttributeError):
            raise InputError(
                f"{table.place(row)} is not a task of an exported round, as Label Studio writes it."
            ) from None


def _annotation(item: str, annotation: dict[str, Any]) -> Answer:
    judge = annotation["completed_by"]
    results = sorted(
        annotation["result"], key=lambda result: int(result["from_name"].rpartition("_")[2])
    )
    choices = _choices(*(choice for result in results for choice in result["value"]["choices"]))
    return Answer(cell_text(judge["id"] if isinstance(judge, dict) else judge), item, choices)
