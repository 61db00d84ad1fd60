"""The verdicts as a rule stores them, and as the report reads them."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from pydantic import BaseModel

from capstudy.store.atomic import StrPath
from capstudy.store.format import Format
from capstudy.store.records import read_record, write_record
from capstudy.study.claims import Claim

VERDICTS = Format("verdicts", 1)

Verdict = Literal["holds", "reversed", "undecided", "not run"]


class Estimate(NamedTuple):
    difference: float
    low: float
    high: float


class Finding(BaseModel, frozen=True):
    name: str
    claim: Claim
    verdict: Verdict
    remark: str
    estimate: Estimate | None = None
    images: int | None = None


def write_findings(path: StrPath, found: Sequence[Finding]) -> None:
    write_record(path, {"findings": [own.model_dump(mode="json") for own in found]}, VERDICTS)


def read_findings(path: StrPath) -> list[Finding]:
    return [Finding(**own) for own in read_record(path, VERDICTS)["findings"]]
