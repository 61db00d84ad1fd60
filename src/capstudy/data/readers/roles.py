"""What a file of captions is read for, which decides the columns and the options in messages."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass


@dataclass(frozen=True)
class Role:
    is_results: bool
    # The option, or the part of a study file, in which the user chooses the columns.
    place: str

    def option(self, part: str, *names: str) -> str:
        """Tell the user how to choose one of `names` as the `part`, such as image_id or caption."""
        return self.options({part: name} for name in names or ["NAME"])

    def options(self, alternatives: Iterable[Mapping[str, str]]) -> str:
        return f"{' or '.join(map(self.spelled, alternatives))} in {self.place}"

    def spelled(self, columns: Mapping[str, str]) -> str:
        """Spell a choice of columns. Several columns for one part have commas between them."""
        if self.place.startswith("--"):
            pairs = ((part, name) for part, names in columns.items() for name in names.split(","))
            return ",".join(map("=".join, pairs))
        listed = {part: f"[{names}]" if "," in names else names for part, names in columns.items()}
        return "`" + ", ".join(map(": ".join, listed.items())) + "`"


RESULTS = Role(True, "--results-columns")
REFERENCES = Role(False, "--references-columns")
DATA = Role(False, "`columns` under `data`")
OUTSIDE = Role(True, "`columns` of that system's entry")
