"""The language models and the retrieval baselines (Devlin et al., Table 1)."""

from capstudy.analysis.results import Results
from capstudy.report.rows import rows_of_paper, score_files, score_table
from capstudy.report.table import Table
from capstudy.report.target import Target, unless
from capstudy.study.plan import Plan
from capstudy.systems.base import StudySystem
from capstudy.systems.reranked.system import RerankedSystem

TITLE = "Model comparison"


def _systems(plan: Plan) -> list[StudySystem]:
    combined = [system for system in plan.systems.of(RerankedSystem).values() if system.rescorers]
    return [system for system in rows_of_paper(plan, "devlin") if system not in combined]


def reads(plan: Plan) -> list[str]:
    return score_files(plan, _systems(plan))


def table(results: Results) -> Table:
    keys = ["perplexity", "bleu_4", "meteor", "cider_d"]
    return score_table(results, TITLE, _systems(results.plan), keys)


TARGET = Target(
    name="model_comparison",
    title=TITLE,
    lack=unless(_systems, "None of the systems of Devlin et al.'s Table 1 is in this study."),
    reads=reads,
    settings=("evaluation",),
    table=table,
)
