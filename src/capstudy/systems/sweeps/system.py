"""A row of the tables whose captions are those of a sweep's point."""

from pathlib import Path

from capstudy.store.format import Format
from capstudy.store.records import read_record
from capstudy.systems.base import TUNED, Component, StudySystem
from capstudy.systems.context import Context

# chosen (a point's name), scores (each point's on validation), and remarks on the chosen one.
POINT_CHOICE = Format("point-choice", 1)


class SweptSystem(StudySystem):
    """The best point of a named sweep, or a single point that runs in a substudy."""

    can_caption_new_images = captions_all_validation = needs_training = False

    def __init__(
        self,
        name: str,
        context: Context,
        swept: Component | None,
        points: list[str],
        choose_by: str = "",
    ) -> None:
        super().__init__(name, context)
        self.points, self.choose_by = points, choose_by
        self.choice_file = self.paths.point_choice(name)
        self.remark_files, self.remarks = [self.choice_file], [TUNED] if choose_by else []
        if isinstance(swept, StudySystem):
            self.is_oracle, self.is_trained = swept.is_oracle, swept.is_trained
            self.has_unknown_training = swept.has_unknown_training

    def stored_remarks(self, path: Path) -> list[str]:
        return [
            remark
            for remark in read_record(path, POINT_CHOICE)["remarks"]
            if remark not in self.remarks
        ]
