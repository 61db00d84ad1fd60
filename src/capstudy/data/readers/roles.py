"""What a file of captions is read for. That decides between columns, and names the options."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Role:
    is_results: bool
    # How one column is chosen, and the option in which that is written.
    choice: str
    place: str

    def option(self, part: str, *names: str) -> str:
        """How to say that one of `names` is the `part`, such as the image_id or the caption."""
        choices = (self.choice.format(part, name) for name in names or ["NAME"])
        return f"{' or '.join(choices)} in {self.place}"


RESULTS = Role(True, "{}={}", "--columns or --results-columns")
REFERENCES = Role(False, "{}={}", "--columns or --references-columns")
DATA = Role(False, "`{}: {}`", "`columns` under `data`")
OUTSIDE = Role(True, "`{}: {}`", "`columns` of its entry under `outside`")
