"""The rounds of judging that a study has issued, as far as planning must know them."""

from pathlib import Path
from typing import NamedTuple

from capstudy.store.format import Format
from capstudy.store.paths import JUDGMENTS
from capstudy.store.records import read_record
from capstudy.study.human import RoundSettings

ROUND_KEY = Format("round-key", 1)
ANSWERS_DATABASE = "answers.sqlite"


class IssuedRound(NamedTuple):
    settings: RoundSettings
    # Whether the round has been served, or has been given a file of answers.
    is_begun: bool


def issued_rounds(study: str) -> dict[str, IssuedRound]:
    keys = sorted((JUDGMENTS / study).glob("[!.]*/key.json"))
    return {key.parent.name: _issued(key) for key in keys}


def _issued(key: Path) -> IssuedRound:
    has_files = any(path.is_file() for path in key.with_name("answers").rglob("*"))
    settings = RoundSettings(**read_record(key, ROUND_KEY)["settings"])
    return IssuedRound(settings, has_files or key.with_name(ANSWERS_DATABASE).exists())
