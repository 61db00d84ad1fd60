"""A system whose captions came as a file. It has test captions and nothing else."""

from capstudy.systems.base import StudySystem
from capstudy.systems.context import Context
from capstudy.systems.external.settings import Outside, TrainingIds

_UNKNOWN_TRAINING = (
    "An outside system whose training is not known. It may have seen the test images."
)


class ExternalSystem(StudySystem):
    can_caption_new_images = captions_all_validation = False
    needs_training = needs_validation = False

    def __init__(self, settings: Outside, context: Context) -> None:
        super().__init__(settings.name, context)
        if (source := settings.trained_on) is None:
            self.has_unknown_training, self.remarks = True, [_UNKNOWN_TRAINING]
            return
        data = "the images of a list" if isinstance(source, TrainingIds) else source
        self.remarks = [f"An outside system, trained on: {data}."]
