"""Counts of the errors that Devlin et al. describe (section 4 and Table 5)."""

from capstudy.analysis.error_patterns import PATTERNS
from capstudy.analysis.repetition import one_human_each
from capstudy.analysis.results import Results, caption_files
from capstudy.report.rows import share, system_row
from capstudy.report.score_cells import SYSTEM
from capstudy.report.table import Cell, Column, Detail, Name, Row, Table
from capstudy.report.target import Target, every_row
from capstudy.study.plan import Plan
from capstudy.text.tokenizer import tokenize_all

TITLE = "Language errors, by pattern"


def _lack(plan: Plan) -> str:
    if not plan.study.language.is_english:
        return "The patterns are for English alone."
    return "" if plan.manifest.has_references else "The study has no references to compare with."


def reads(plan: Plan) -> list[str]:
    return caption_files(plan, plan.rows)


def table(results: Results) -> Table:
    order = results.examples(len(results.test_ids), "language errors")

    def count(tokens: list[str]) -> tuple[dict[str, Cell], list[Detail]]:
        cells: dict[str, Cell] = {}
        examples = []
        for key, pattern in PATTERNS.items():
            found = [tokens[row] for row in order if pattern.matches(tokens[row])]
            cells[key] = share(len(found), len(tokens))
            examples += [
                Detail(key, pattern.title.lower(), {"example": text}) for text in found[:1]
            ]
        return cells, examples

    cells, examples = count(one_human_each(results.human_captions("test"), results.study.seed))
    note = "One seeded reference of each image. It shows how often a pattern flags sound language."
    rows = [Row({"system": Name("human", "Human"), **cells}, [note], details=examples)]
    for system in results.plan.rows:
        rows.append(system_row(system, *count(tokenize_all(results.captions(system)))))
    columns = [Column(key, f"{pattern.title}, %") for key, pattern in PATTERNS.items()]
    notes = [
        "These are pattern counts, not judgments: the share of test captions that match a pattern "
        "written for English, with 95% Wilson intervals. Each example is a seeded choice among "
        "the matches.",
        " ".join(
            f"{pattern.title}: \u201c{pattern.example}\u201d." for pattern in PATTERNS.values()
        ),
    ]
    return Table(
        TITLE,
        [SYSTEM, *columns, Column("example", "Example", wraps=True)],
        rows,
        notes,
    )


TARGET = Target(
    name="language_errors",
    title=TITLE,
    lack=_lack,
    systems=every_row,
    reads=reads,
    settings=("seed",),
    table=table,
)
