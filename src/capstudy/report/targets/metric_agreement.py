"""How well each metric agrees with people: Flickr8k's ratings, the user's own, and the rounds."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from capstudy.analysis.results import Results
from capstudy.analysis.stored import AGREEMENT, ROUND_AGREEMENT
from capstudy.data.ratings import EXPERT_RATINGS
from capstudy.report.rows import score_column
from capstudy.report.table import Blank, Cell, Column, Name, Number, Row, Table
from capstudy.report.target import Target
from capstudy.study.human import EACH_OTHER
from capstudy.study.plan import Plan
from capstudy.study.published import published

TITLE = "Agreement of the metrics with people's ratings"


class Source(NamedTuple):
    """One set of ratings. `prefix` begins its column's key, and is empty for the experts' set."""

    prefix: str
    title: str
    record: dict[str, Any]


def _files(plan: Plan) -> dict[tuple[str, str], str]:
    inputs, paths = plan.metric_inputs, plan.paths
    sets = [
        ("", "Expert", plan.ratings, paths.agreement()),
        ("crowdflower_", "CrowdFlower", inputs.crowdflower, paths.agreement_with("crowdflower")),
        ("own_", "Own ratings", inputs.own_ratings, paths.agreement_with("own")),
    ]
    return {(prefix, title): file for prefix, title, present, file in sets if present}


def _lack(plan: Plan) -> str:
    # In a round where all meet each other, a vote is about a pair, and rates no single caption.
    rounds = plan.issued.values()
    if _files(plan) or any(
        each.is_begun and each.settings.against != EACH_OTHER for each in rounds
    ):
        return ""
    if not plan.study.language.is_english:
        return "The expert ratings are of English captions."
    return (
        f"This data set has no expert ratings (Flickr8k's {EXPERT_RATINGS}). Name a file of "
        "your own as evaluation.ratings, or collect a round of judgments."
    )


def reads(plan: Plan) -> list[str]:
    rounds = [plan.paths.agreement_with("rounds")] if plan.has_judgments else []
    return [*_files(plan).values(), *rounds]


def _sources(results: Results) -> Iterator[Source]:
    for names, file in _files(results.plan).items():
        yield Source(*names, results.record(file, AGREEMENT))
    if results.plan.has_judgments:
        for record in results.record(results.paths.agreement_with("rounds"), ROUND_AGREEMENT)[
            "all"
        ]:
            name, protocol = record["round"], record["protocol"]
            yield Source(f"round_{name}_{protocol}_", f"Round {name}, {protocol}", record)


def table(results: Results) -> Table:
    sources = list(_sources(results))
    if not sources:
        return Table.empty(TITLE, "No system's present captions have been judged yet.")
    plan, theirs = results.plan, published().agreement
    columns, cells = [Column("metric", "Metric")], dict[str, dict[str, Cell]]()
    notes = [
        "Kendall's tau, times 100, with each rating as a row. A score for which lower is better "
        "is negated first.",
        "In brackets: 95% intervals, from resampling the rated images.",
    ]
    scored = [key for source in sources for key in source.record[_variant(source)]]
    keys = [key for key in plan.measures.titles if key in scored]
    lower = [key for key in keys if score_column(plan, key).best == "lowest"]
    for source in sources:
        variant, found = _variant(source), source.record
        name, title = source.prefix + variant, f"{source.title}, {variant.replace('_', '-')}"
        columns.append(Column(name, title, best="highest"))
        cells[name] = {key: _cell(found, variant, key, -1 if key in lower else 1) for key in keys}
        if figures := theirs.columns.get(name):
            columns.append(Column(f"published_{name}", "Published"))
            cells[f"published_{name}"] = dict(figures)
        notes.append(f"{source.title}: {found['ratings']:,} ratings of {found['pairs']:,} pairs.")
        if found["left_out"]:
            notes[-1] += f" Left out, as the caption is a reference: {found['left_out']:,} pairs."
    if plan.ratings or plan.metric_inputs.crowdflower:
        notes += ["Flickr8k's ratings are by Hodosh, Young and Hockenmaier (2013).", theirs.note]
    rows = [
        Row(
            {
                "metric": Name(key, plan.measures.titles[key]),
                **{n: column.get(key) for n, column in cells.items()},
            }
        )
        for key in keys
    ]
    return Table(TITLE, columns, rows, notes)


def _variant(source: Source) -> str:
    return "tau_b" if "tau_b" in source.record else "tau_c"


def _cell(found: dict[str, Any], variant: str, key: str, sign: int) -> Cell:
    if key not in found[variant]:
        return Blank("The score or the rating is the same for all of these pairs, or is unknown.")
    ends, cut = found["intervals"].get(key), found.get("too_long", {}).get(key)
    interval = ends and tuple(sign * end for end in ends[::sign])
    return Number(sign * found[variant][key], interval, notes=[cut] if cut else ())


TARGET = Target(
    name="metric_agreement",
    title=TITLE,
    lack=_lack,
    reads=reads,
    settings=(),
    table=table,
    section="Scores",
)
