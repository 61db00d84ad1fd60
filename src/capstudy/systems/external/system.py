"""A system whose captions came as a file. It has test captions and nothing else."""

from capstudy.systems.base import StudySystem
from capstudy.systems.context import Context
from capstudy.systems.external.settings import Outside, TrainingIds


class ExternalSystem(StudySystem):
    can_caption_new_images = False

    def __init__(self, settings: Outside, context: Context) -> None:
        super().__init__(settings.name, context)
        source = settings.trained_on
        data = "the images of a list" if isinstance(source, TrainingIds) else source
        self.remarks = [f"An outside system, trained on: {data}."]
