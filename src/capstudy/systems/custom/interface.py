"""The class that a user's own captioner extends. docs/extending.md shows how."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, ClassVar

from capstudy import settings
from capstudy.data.image import Image


class System:
    """A captioner of any kind. Only `caption` is required."""

    # The settings that its entry under `variants` may give. A change to one runs it again.
    Settings: ClassVar[type[settings.Settings]] = settings.Settings
    # What each image comes with: any of image, regions, attributes and detected.
    features: ClassVar[Sequence[str]] = ()
    # Whether its jobs ask for a GPU.
    gpu: ClassVar[bool] = False
    # The number of images in one call of `caption`. A stopped job loses one call at most.
    batch_size = 32

    # These are set before any method is called. The device is cpu or cuda.
    device: str
    seed: int

    def __init__(self, settings: Any) -> None:
        self.settings = settings

    def fit(self, train: Sequence[Image], val: Sequence[Image], folder: Path, seed: int) -> None:
        """Learn from images that have their references, and save the result in `folder`.

        If the job is stopped, the next one finds the folder as this one left it.
        """

    def load(self, folder: Path) -> None:
        """Get ready to caption, by reading what `fit` saved or by loading a pretrained model."""

    def caption(self, images: Sequence[Image]) -> Sequence[str]:
        """One caption for each image, in order."""
        raise NotImplementedError
