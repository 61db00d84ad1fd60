"""The prompts of the pretrained models, their scores on validation, and their faulty answers."""

from capstudy.analysis.results import Results
from capstudy.report.rows import system_row
from capstudy.report.score_cells import SYSTEM
from capstudy.report.table import Cell, Column, Name, Table
from capstudy.report.target import Target, unless
from capstudy.study.plan import Plan
from capstudy.systems.prompted.answers import CONSEQUENCES, FAULTS, PROMPT_CHOICE
from capstudy.systems.prompted.system import PromptedSystem

TITLE = "Prompts"
_COLUMNS = [
    SYSTEM,
    Column("model", "Model"),
    Column("prompt", "Prompt", wraps=True),
    Column("chosen_by", "Chosen by"),
    Column("validation_images", "Validation images", digits=0),
    Column("validation", "Validation score"),
    Column("chosen", "Chosen"),
    *(Column(kind.replace(" ", "_"), kind.capitalize(), digits=0) for kind in CONSEQUENCES),
]


def _systems(plan: Plan) -> list[PromptedSystem]:
    return [system for system in plan.rows if isinstance(system, PromptedSystem)]


def reads(plan: Plan) -> list[str]:
    return [
        file for system in _systems(plan) for file in (*system.choice_files(), *system.remark_files)
    ]


def table(results: Results) -> Table:
    rows = []
    for system in _systems(results.plan):
        choices = [results.record(file, PROMPT_CHOICE) for file in system.choice_files()]
        faults = results.record(results.paths.answer_faults(system.name), FAULTS)["faults"]
        commit = system.hub_model and system.hub_model.commit
        model = system.settings.model + (f"@{commit[:12]}" if commit else "")
        for number, prompt in enumerate(system.prompts):
            cells: dict[str, Cell] = {"model": model, "prompt": prompt, "chosen": "no"}
            for choice in choices:
                key = system.settings.choose_by
                cells["chosen_by"] = Name(key, results.plan.measures.titles[key])
                cells["validation_images"] = choice["images"]
                cells["validation"] = choice["scores"][number]
            if all(choice["chosen"] == number for choice in choices):
                cells |= {kind.replace(" ", "_"): len(named) for kind, named in faults.items()}
                cells["chosen"] = "yes"
            rows.append(system_row(system, cells))
    note = (
        "The last four columns count the test images' answers. The file "
        "answers/SYSTEM/faults.json names each of those images."
    )
    return Table(TITLE, _COLUMNS, rows, [note])


TARGET = Target(
    name="prompts",
    title=TITLE,
    lack=unless(_systems, "No pretrained model or endpoint is in this study."),
    reads=reads,
    settings=(),
    table=table,
    section="Scores",
)
