"""A model's answers to a round, as they are stored. They are never pooled with people's."""

from typing import Literal

from pydantic import BaseModel

from capstudy.analysis.results import Results
from capstudy.human.summary import RoundSummary
from capstudy.store.format import Format
from capstudy.study.human import ProtocolName
from capstudy.study.plan import Plan

MODEL_JUDGMENTS = Format("model-judgments", 1)


class Conduct(BaseModel, frozen=True):
    """How a model behaved under one protocol."""

    items: int
    # The items that got no answer that could be read, in one order or both. They have no vote.
    unread: int
    checks: int
    missed: int
    # Whether it missed more checks than a person may.
    is_dropped: bool
    # The pairs whose answer changed with the order of their captions.
    changed: int = 0
    # The votes for one caption of two that differ in length, and those of them for the longer.
    chose: int = 0
    chose_longer: int = 0


class ModelJudgments(BaseModel, frozen=True):
    judged_by: Literal["model"] = "model"
    model: str
    # All the images that the model was asked about, with those for which it gave no vote.
    images: list[str]
    summary: RoundSummary
    conduct: dict[ProtocolName, Conduct]


def model_judgment_files(plan: Plan) -> list[str]:
    return list(map(plan.paths.model_judgments, plan.model_rounds))


def read_model_judgments(results: Results) -> list[ModelJudgments]:
    files = model_judgment_files(results.plan)
    return [ModelJudgments(**results.record(file, MODEL_JUDGMENTS)) for file in files]
