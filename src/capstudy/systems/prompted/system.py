"""A model that is asked for each caption."""

import logging
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from capstudy.asking.answers import Question
from capstudy.asking.model import AskedModel
from capstudy.data.photographs import picture_digests
from capstudy.data.sampling import sample_images
from capstudy.errors import InputError
from capstudy.features.image_sets import ImageSet
from capstudy.settings import checked, merged
from capstudy.store.records import read_record
from capstudy.systems.base import StudySystem
from capstudy.systems.context import Context
from capstudy.systems.prompted.answers import (
    FAULTS,
    PROMPT_CHOICE,
    as_captions,
    describe_faults,
    faults_of,
)
from capstudy.systems.prompted.settings import CAPTIONS, Prompting
from capstudy.systems.retrieval.system import nearest_training_images, training_files
from capstudy.text.cleaning import FAILURES

log = logging.getLogger(__name__)

UNKNOWN_TRAINING = "Pretrained on data that we do not know, which may include the test images."


class PromptedSystem(StudySystem):
    is_trained, has_unknown_training, captions_all_validation = False, True, False
    opens_photographs = True
    # The names that a variant's `system` may give, each with the settings that it starts from.
    presets: ClassVar[Mapping[str, Mapping[str, Any]]]
    Settings: ClassVar[type[Prompting]]
    model: AskedModel

    @classmethod
    def named(cls, name: str, context: Context) -> Self | None:
        base, given = context.study.variant(name)
        if base not in cls.presets or (base == name and context.study.hides(name)):
            return None
        return cls(name, context, merged(cls.presets[base], given))

    def __init__(self, name: str, context: Context, given: Mapping[str, Any]) -> None:
        super().__init__(name, context)
        self.settings = checked(self.Settings, given, f"variants.{name}")
        self.block, self.setting_names = f"variants.{name}", self.Settings.model_fields
        if "prompt" not in given and not self.language.is_english:
            raise InputError(f"variants.{name}: give a prompt that asks for the study's language")
        self.prompts, self.seed = self.settings.prompt, context.study.seed
        self.feature_names = [context.study.image_vector] if self.settings.neighbours else []
        self.needs_training = bool(self.settings.neighbours)
        self.needs_validation = len(self.prompts) > 1
        choice = f"Its prompt is the best of {len(self.prompts)} on validation images."
        self.remarks = [UNKNOWN_TRAINING, *([choice] if len(self.prompts) > 1 else [])]
        self.remark_files = self.cleaning_files = [self.paths.answer_faults(name)]

    def shards(self, split: str, images: int) -> int:
        """Return the number of jobs that share the work on a split of this many images."""
        return 1

    def search_settings(self) -> dict[str, Any]:
        prompting = {"prompt": self.prompts, "neighbours": self.settings.neighbours}
        return self.model.identity() | prompting

    def choice_files(self) -> list[str]:
        return [self.paths.prompt_choice(self.name)] if len(self.prompts) > 1 else []

    def neighbour_files(self) -> list[str]:
        return [file for name in self.feature_names for file in training_files(self.paths, name)]

    def model_files(self) -> list[str]:
        return [*self.choice_files(), *self.neighbour_files()]

    def stored_remarks(self, path: Path) -> list[str]:
        return describe_faults(read_record(path, FAULTS))

    def stored_cleaning(self, path: Path) -> dict[str, int]:
        record = read_record(path, FAULTS)
        failures = {kind: len(record["faults"][kind]) for kind in FAILURES}
        return record["removed"] | {kind: count for kind, count in failures.items() if count}

    @property
    def chosen(self) -> int:
        return next((read_record(file, PROMPT_CHOICE)["chosen"] for file in self.choice_files()), 0)

    def caption(self, images: ImageSet, device: str) -> list[str]:
        found = self._answers(images, range(len(images.ids)), [self.chosen], device)
        for line in describe_faults(faults_of(list(map(str, images.files)), found)):
            log.warning("%s: %s", self.name, line)
        return found["text"].tolist()

    def answer_shard(self, images: ImageSet, split: str, shard: int, device: str) -> pd.DataFrame:
        """Answer one shard of a split.

        On validation, every prompt is tried on a sample of the images. On the test split, the
        chosen prompt is used on every image.
        """
        rows, shards = list(range(len(images.ids))), self.shards(split, len(images.ids))
        if split == "val":
            rows = sample_images(images.ids, self.settings.validation_images, self.seed, "prompts")
        prompts = range(len(self.prompts)) if split == "val" else [self.chosen]
        return self._answers(
            images, np.array_split(sorted(rows), shards)[shard].tolist(), prompts, device
        )

    def _answers(
        self, images: ImageSet, rows: Sequence[int], prompts: Sequence[int], device: str
    ) -> pd.DataFrame:
        """Return a table in the format `ANSWERS`, asking only the questions that are not stored."""
        files, shown = [images.files[row] for row in rows], self._shown(images, rows, device)
        pictures = list(zip(files, picture_digests(files), shown, strict=True))
        questions = [
            Question(file, digest, self.prompts[number].replace(CAPTIONS, captions))
            for number in prompts
            for file, digest, captions in pictures
        ]
        return as_captions(self.model.answers(questions, device), questions).assign(
            image=[*rows] * len(prompts),
            image_id=[images.ids[row] for row in rows] * len(prompts),
            prompt=np.repeat(prompts, len(rows)),
        )

    def _shown(self, images: ImageSet, rows: Sequence[int], device: str) -> list[str]:
        """For each row, the captions of its nearest training images, a line each, nearest first."""
        if not (k := self.settings.neighbours):
            return [""] * len(rows)
        train, nearest = nearest_training_images(
            self.paths, self.feature_names[0], images, k, device
        )
        texts = train.by_image(train.texts)
        return [
            "\n".join(text for neighbour in nearest[row] for text in texts[neighbour])
            for row in rows
        ]
