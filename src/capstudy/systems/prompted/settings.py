"""The settings of any model that is given an image and a prompt."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, JsonValue, NonNegativeInt, PositiveInt, field_validator, model_validator

from capstudy.settings import Settings

DEFAULT_PROMPT = "Describe this image in one short sentence."
# In a prompt, this stands for the captions of the nearest training images.
CAPTIONS = "{captions}"


class Prompting(Settings):
    model: Annotated[str, Field(min_length=1)]
    # Of several prompts, the one that scores best on a seeded sample of validation images is used.
    prompt: Annotated[tuple[str, ...], Field(min_length=1)] = (DEFAULT_PROMPT,)
    choose_by: Literal["bleu_4", "cider_d"] = "cider_d"
    validation_images: PositiveInt = 200
    neighbours: NonNegativeInt = 0
    # These options are laid over the system's defaults. Setting an option to null removes it.
    generation: dict[str, JsonValue] = Field(default_factory=dict)

    @field_validator("prompt", mode="before")
    @classmethod
    def _one_or_several(cls, prompt: Any) -> Any:
        return (prompt,) if isinstance(prompt, str) else prompt

    @model_validator(mode="after")
    def _check_prompts(self) -> Self:
        if len(set(self.prompt)) < len(self.prompt):
            raise ValueError("a prompt is given twice")
        if any(CAPTIONS in prompt for prompt in self.prompt) != bool(self.neighbours):
            raise ValueError(f"`neighbours` and {CAPTIONS} in a prompt each need the other")
        return self

    def generation_over(self, **defaults: JsonValue) -> dict[str, Any]:
        given = defaults | self.generation
        return {key: value for key, value in given.items() if value is not None}
