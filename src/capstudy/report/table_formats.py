"""A table as CSV for programs, and as Markdown and LaTeX for readers."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, partial
from numbers import Integral
from string import ascii_lowercase

from capstudy.report.latex_text import font_commands, latex_text
from capstudy.report.table import (
    Blank,
    Cell,
    Column,
    Name,
    Number,
    Row,
    Table,
    as_number,
    has_width,
)
from capstudy.text.escaping import csv_text, markdown


@dataclass(frozen=True)
class Origin:
    """The study that a table or figure comes from, and the labels that must go with it.

    Results files that were scored by themselves have no study.
    """

    study: str
    labels: Sequence[str] = ()
    language: str = "en"

    def __str__(self) -> str:
        study = f"Study {self.study}" if self.study else "Results files"
        return study + (f" ({'; '.join(self.labels)})" if self.labels else "")

    @property
    def columns(self) -> dict[str, str]:
        return {"study": self.study, "labels": "; ".join(self.labels)}


def as_csv(table: Table, origin: Origin) -> str:
    """Format a table as CSV: its columns unrounded, intervals and details, the study and notes."""
    records = [_record(table, row) for row in table.rows]
    notes = [_row_notes(table, row) for row in table.rows]
    if not records:
        records, notes = [{}], [list(table.notes)]
    origins = [
        Origin(row.published_by, ["published figures, on COCO"]) if row.published_by else origin
        for row in table.rows
    ]
    keys = [
        *(column.key for column in table.columns),
        *(key for record in records for key in record),
    ]
    keys = list(dict.fromkeys(keys))
    lines = (
        [*map(record.get, keys), *whose.columns.values(), " ".join(remarks)]
        for record, whose, remarks in zip(records, origins or [origin], notes, strict=True)
    )
    return csv_text([[*keys, *origin.columns, "notes"], *lines])


def _record(table: Table, row: Row) -> dict[str, object]:
    record: dict[str, object] = {}
    lines = [("", row.cells), *((f"{detail.key}_", detail.cells) for detail in row.details)]
    for prefix, cells in lines:
        for column in (column for column in table.columns if column.key in cells):
            key, cell = prefix + column.key, cells[column.key]
            if isinstance(cell, Number):
                record[key] = cell.value
                if cell.interval:
                    record[f"{key}_low"], record[f"{key}_high"] = cell.interval
                if cell.spread is not None:
                    record[f"{key}_sd"] = cell.spread
            elif not isinstance(cell, Blank):
                record[key] = cell.key if isinstance(cell, Name) else cell
    return record


def _row_notes(table: Table, row: Row) -> list[str]:
    by_note: dict[str, list[str]] = {}
    for column in table.columns:
        if isinstance(cell := row.cells.get(column.key), Blank):
            by_note.setdefault(cell.reason, []).append(column.key)
        for note in cell.notes if isinstance(cell, Number) else ():
            by_note.setdefault(note, []).append(column.key)
    return [*row.notes, *(f"{', '.join(keys)}: {note}" for note, keys in by_note.items())]


@dataclass(frozen=True)
class Printed:
    text: str = ""
    interval: tuple[str, str] | None = None
    bold: bool = False
    marks: str = ""


class Page:
    """What Markdown, LaTeX and HTML share: rounded figures, bold, and lettered notes."""

    def __init__(self, table: Table) -> None:
        self.table = table
        self.columns = [column for column in table.columns if column.title is not None]
        self.numeric = [
            any(as_number(cell) or isinstance(cell, Blank) for cell in cells)
            for cells in (
                [row.cells.get(column.key) for row in table.rows] for column in self.columns
            )
        ]
        self.marks: dict[str, str] = {}
        self._best = cache(table.best)
        # Each row's own line, then its details.
        self.rows = [list(self._lines(row)) for row in table.rows]

    def _lines(self, row: Row) -> Iterator[list[Printed]]:
        marks = ",".join(map(self._mark, row.notes))
        first, *rest = self._line(row.cells, row.group if row.competes else None)
        yield [Printed(first.text, first.interval, first.bold, marks), *rest]
        for detail in row.details:
            yield [Printed(detail.title), *self._line(detail.cells, None)[1:]]

    def _line(self, cells: Mapping[str, Cell], group: str | None) -> list[Printed]:
        """Print a line of cells. `group` is None if the line does not compete for bold."""
        return [self._print(cells.get(column.key), column, group) for column in self.columns]

    def _print(self, cell: Cell, column: Column, group: str | None) -> Printed:
        if isinstance(cell, Blank):
            return Printed("\u2013", marks=self._mark(cell.reason))
        if (number := as_number(cell)) is None:
            return Printed(cell.title if isinstance(cell, Name) else str(cell or ""))
        form = "," if isinstance(number.value, Integral) else f"z.{column.digits}f"
        text = format(number.value, form)
        if number.spread is not None:
            text += f" \u00b1 {number.spread:.{column.digits}f}"
        low, high = (f"{end:z.{column.digits}f}" for end in number.interval or (0, 0))
        bold = group is not None and round(number.value, column.digits) == self._best(column, group)
        marks = ",".join(map(self._mark, number.notes))
        return Printed(text, (low, high) if has_width(number.interval) else None, bold, marks)

    def _mark(self, note: str) -> str:
        laps, letter = divmod(
            len(self.marks.keys() - self.table.symbols.keys()), len(ascii_lowercase)
        )
        lettered = ascii_lowercase[letter] * (laps + 1)
        return self.marks.setdefault(note, self.table.symbols.get(note, lettered))


def as_markdown(table: Table, origin: Origin) -> str:
    def cell(printed: Printed) -> str:
        text = f"**{markdown(printed.text)}**" if printed.bold else markdown(printed.text)
        if printed.interval:
            text += " ({}, {})".format(*printed.interval)
        return text + (f" <sup>{printed.marks}</sup>" if printed.marks else "")

    page = Page(table)
    lines = [
        [markdown(column.title or "") for column in page.columns],
        ["---:" if numeric else ":---" for numeric in page.numeric],
    ]
    for main_line, *details in page.rows:
        lines.append(list(map(cell, main_line)))
        lines.extend([f"&emsp;*{cell(first)}*", *map(cell, rest)] for first, *rest in details)
    notes = [
        *map(markdown, table.notes),
        *(f"<sup>{mark}</sup> {markdown(note)}" for note, mark in page.marks.items()),
    ]
    blocks = [
        f"# {markdown(table.title)}",
        f"{markdown(str(origin))}.",
        "\n".join(f"| {' | '.join(line)} |" for line in lines) if table.rows else "",
        "\n".join(f"- {note}" for note in notes),
    ]
    return "\n\n".join(filter(None, blocks)) + "\n"


# The tabular is set in a box, so that it can be shrunk if it is wider or taller than the page.
_SHRINK = r"""\ifdefined\resizebox
  \ifdim\wd0>\linewidth \sbox0{\resizebox{\linewidth}{!}{\usebox0}}\fi
  \ifdim\dimexpr\ht0+\dp0\relax>0.7\textheight \sbox0{\resizebox*{!}{0.7\textheight}{\usebox0}}\fi
\fi
\usebox0"""


def as_latex(table: Table, origin: Origin | None) -> str:
    r"""Format a table as a float to \input. It needs booktabs, and uses graphicx if loaded."""
    page, latex = Page(table), partial(latex_text, language=origin.language if origin else "")
    notes = [
        *map(latex, table.notes),
        *(
            rf"\textsuperscript{{{latex(mark)}}}\,{latex(note)}"
            for note, mark in page.marks.items()
        ),
    ]
    tabular = [r"\sbox0{%", *_tabular(page, latex), "}", _SHRINK] if table.rows else []
    caption = latex(f"{table.title}. {origin}" if origin else table.title)
    commands, font_note = font_commands("".join([caption, *tabular, *notes]))
    lines = [
        r"% Needs \usepackage{booktabs,graphicx}.",
        r"\begin{table}[!htbp]",
        *commands,
        r"\centering\small",
        rf"\caption{{{caption}.}}",
        r"\smallskip",
        *tabular,
        r"\par\smallskip",
        r"\begin{minipage}{\linewidth}\footnotesize",
        *notes,
        *font_note,
        r"\end{minipage}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


def _tabular(page: Page, latex: Callable[[str], str]) -> Iterator[str]:
    def cell(printed: Printed, numeric: bool) -> str:
        text = rf"\textbf{{{latex(printed.text)}}}" if printed.bold else latex(printed.text)
        marks = rf"\textsuperscript{{{latex(printed.marks)}}}" if printed.marks else ""
        if numeric and printed.text.startswith("-"):
            text = text.replace("-", "$-$", 1)
        return text + (rf"\rlap{{{marks}}}" if marks and numeric else marks)

    def interval(printed: Printed) -> str:
        ends = r",\,".join(printed.interval or ()).replace("-", "$-$")
        return rf"{{\scriptsize({ends})}}" if ends else ""

    width = 0.55 / max(1, sum(column.wraps for column in page.columns))
    kinds = [
        rf"p{{{width:.2f}\linewidth}}" if column.wraps else "c" if numeric else "l"
        for column, numeric in zip(page.columns, page.numeric, strict=True)
    ]
    yield rf"\begin{{tabular}}{{{''.join(kinds)}}}"
    yield r"\toprule"
    yield " & ".join(latex(column.title or "") for column in page.columns) + r" \\"
    for index, (row, lines) in enumerate(zip(page.table.rows, page.rows, strict=True)):
        if index == 0 or row.group != page.table.rows[index - 1].group:
            yield r"\midrule"
        for is_detail, line in enumerate(lines):
            first, *rest = map(cell, line, page.numeric)
            text = " & ".join([rf"\quad\emph{{{first}}}" if is_detail else first, *rest])
            if any(printed.interval for printed in line):
                yield text + r" \\[-3pt]"
                text = " & ".join(map(interval, line))
            yield text + r" \\"
    yield r"\bottomrule"
    yield r"\end{tabular}%"


TABLE_FORMS = {"csv": as_csv, "md": as_markdown, "tex": as_latex}
