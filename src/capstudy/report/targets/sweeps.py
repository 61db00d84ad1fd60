"""The study file's sweeps over model settings."""

from capstudy.analysis.results import Results
from capstudy.metrics.catalogue import TITLES
from capstudy.report.rows import SYSTEM, main_keys
from capstudy.report.systems import remarks, title
from capstudy.report.table import Cell, Column, Name, Number, Row, Table
from capstudy.study.plan import Plan
from capstudy.systems.stored import DECODE_SCORES

TITLE = "Sweeps"
SETTINGS = ("sweeps",)


def reads(plan: Plan) -> list[str]:
    return [f"decodes/{name}/scores.parquet" for name in plan.study.swept]


def table(results: Results) -> Table:
    plan, study = results.plan, results.study
    if not study.swept:
        return Table.empty(TITLE, "The study file has no sweeps.")
    titles = {"perplexity": "perplexity", **{key: TITLES[key] for key in main_keys(plan)}}
    columns = [
        SYSTEM,
        Column("setting", "Setting"),
        Column("value", "Value"),
        Column("models", "Models"),
    ]
    columns += [
        Column(f"{split}_{key}", f"{split.title()} {titles[key]}")
        for split in ("val", "test")
        for key in titles
    ]
    rows = []
    for name, (sweep, value) in study.swept.items():
        scores, model = (
            results.table(f"decodes/{name}/scores.parquet", DECODE_SCORES),
            study.neural[name],
        )
        cells: dict[str, Cell] = {
            "system": Name(sweep.system, title(plan, sweep.system)),
            "setting": sweep.setting,
            "value": str(value),
            "models": len(model.seeds),
        }
        for split, own in scores[scores["member"] != "ensemble"].groupby("split"):
            for key in (key for key in titles if key in own):
                spread = own[key].std() if len(own) > 1 else None
                cells[f"{split}_{key}"] = Number(own[key].mean(), spread=spread)
        notes = remarks(plan, name)[:1] if study.is_oracle(name) else []
        rows.append(Row(cells, notes, group=f"{sweep.system} {sweep.setting}"))
    note = "Single models at their own beam size: the mean, and of several the standard deviation."
    return Table(TITLE, columns, rows, [note, "Choose a value by the validation columns."])
