"""What a file of captions is read for, which decides the columns and the options in messages."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Role:
    is_results: bool
    # The format of one choice of a column, and the option in which the user writes that choice.
    choice: str
    place: str

    def option(self, part: str, *names: str) -> str:
        """Tell the user how to choose one of `names` as the `part`, such as image_id or caption."""
        choices = (self.choice.format(part, name) for name in names or ["NAME"])
        return f"{' or '.join(choices)} in {self.place}"


RESULTS = Role(True, "{}={}", "--columns or --results-columns")
REFERENCES = Role(False, "{}={}", "--columns or --references-columns")
DATA = Role(False, "`{}: {}`", "`columns` under `data`")
OUTSIDE = Role(True, "`{}: {}`", "`columns` of its entry under `outside`")
