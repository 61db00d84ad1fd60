"""A model that transformers' Auto classes load, as a row of a study."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, ClassVar

from capstudy.hub import HubModel
from capstudy.systems.context import Context
from capstudy.systems.description import Description
from capstudy.systems.pretrained.settings import PretrainedSettings
from capstudy.systems.prompted.answers import Answer, Question
from capstudy.systems.prompted.system import PromptedSystem


class PretrainedSystem(PromptedSystem):
    built_in: ClassVar = {"smolvlm": Description("SmolVLM", "#BB5566", "X")}
    presets: ClassVar = {
        "pretrained": {},
        # Splitting would enlarge every image and make 17 tiles of it.
        "smolvlm": {
            "model": "HuggingFaceTB/SmolVLM-256M-Instruct",
            "processor": {"do_image_splitting": False},
        },
    }
    Settings = PretrainedSettings
    settings: PretrainedSettings
    hub_model: HubModel

    def __init__(self, name: str, context: Context, given: Mapping[str, Any]) -> None:
        super().__init__(name, context, given)
        self.hub_model = context.hub_model(self.settings.model, self.settings.revision)
        self.needs_trust = self.settings.trust_remote_code
        self.generation = self.settings.generation_over(max_new_tokens=64, do_sample=False)

    def identity(self) -> dict[str, Any]:
        settings = self.settings.model_dump(include={"processor", "dtype", "trust_remote_code"})
        seed = {"seed": self.seed} if self.generation.get("do_sample", True) else {}
        return {**self.hub_model.identity, **settings, "generation": self.generation, **seed}

    def shards(self, split: str, images: int) -> int:
        count = min(images, self.settings.validation_images) if split == "val" else images
        answers = count * (len(self.prompts) if split == "val" else 1)
        return min(count, math.ceil(answers / self.settings.answers_a_job))

    def ask(self, questions: Sequence[Question], device: str) -> Iterator[tuple[Question, Answer]]:
        from capstudy.systems.pretrained.generation import Generator

        return Generator(self, device).answer(questions)
