"""What any paper in `capstudy.papers` declares. The library knows none of them by name."""

from functools import cache
from pathlib import Path
from typing import Any

from capstudy.settings import Settings
from capstudy.study.yaml_files import read_yaml
from capstudy.systems.base import Component

PAPERS_FOLDER = Path(__file__).parents[1] / "papers"


class Paper(Settings):
    """The contents of a paper.yaml, whose comments explain the fields. `name` is its folder's."""

    name: str
    authors: str
    year: int
    full_title: str
    facts: dict[str, str]
    models: tuple[str, ...]
    pick: str
    round: dict[str, Any]
    judged: dict[str, tuple[str, ...]]
    other_systems: dict[str, str] = {}  # noqa: RUF012
    tables: dict[str, dict[str, Any]]

    @property
    def claims_file(self) -> Path:
        return PAPERS_FOLDER / self.name / "claims.yaml"


@cache
def papers() -> dict[str, Paper]:
    """Every paper by its name, from the oldest to the newest."""
    files = PAPERS_FOLDER.glob("*/paper.yaml")
    found = (Paper(name=file.parent.name, **read_yaml(file)) for file in files)
    return {paper.name: paper for paper in sorted(found, key=lambda paper: paper.year)}


def paper_of(system: Component) -> str | None:
    """Name the paper in whose tables a system belongs.

    Returns None if the system, or any model in it, is in no paper.
    """
    known = {model: paper.name for paper in papers().values() for model in paper.models}
    return known[system.base] if all(part.base in known for part in system.with_parts()) else None
