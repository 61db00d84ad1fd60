"""The `data:` and `split:` blocks of a study file."""

from typing import Literal, Self

from pydantic import Field, PositiveInt, field_validator, model_validator

from capstudy.errors import InputError
from capstudy.settings import Settings
from capstudy.text.language import language_of

SPLITS = ("train", "val", "test")


class SceneSettings(Settings):
    """How many synthetic scenes to draw for each split, and their side in pixels."""

    train: PositiveInt = 600
    val: PositiveInt = 100
    test: PositiveInt = 100
    size: int = Field(default=64, ge=32, le=1024)
    seed: int = 0


class ColumnSettings(Settings):
    """Headers or dotted paths to read, in place of those that would be recognised."""

    image_id: str | None = None
    file: str | None = None
    caption: str | tuple[str, ...] | None = None
    split: str | None = None
    group: str | None = None
    # The column to read in place of `caption`, where a caption is stored as a list of its words.
    tokens: str | None = None

    @model_validator(mode="after")
    def _one_source_of_captions(self) -> Self:
        if self.caption and self.tokens:
            raise ValueError("give `caption` or `tokens`, not both")
        return self

    @property
    def captions(self) -> tuple[str, ...]:
        """The columns that were chosen for the captions."""
        chosen = self.tokens or self.caption or ()
        return (chosen,) if isinstance(chosen, str) else chosen

    @property
    def first_caption(self) -> str:
        return self.captions[0] if self.captions else ""


class DataSettings(Settings):
    """Where the captions and photographs are. `captions` and `photographs` start from `path`."""

    name: str = Field(min_length=1)
    path: str | None = None
    captions: str | tuple[str, ...] | None = None
    photographs: str | None = None
    columns: ColumnSettings = ColumnSettings()
    # A built-in reader's name, an entry point's name, or `module:Class`. By default the reader is
    # chosen by the file's contents.
    reader: str | None = None
    allow_missing: bool = False
    skip_unreadable: bool = False
    scenes: SceneSettings | None = None
    # A code such as de or zh, which chooses the tokenizer. Without a code, the captions must be
    # English.
    language: str | None = None
    # The words that say nothing of an image. English has a built-in list.
    function_words: tuple[str, ...] | None = None

    @field_validator("language", mode="before")
    @classmethod
    def _known_language(cls, given: object) -> str | None:
        # YAML reads Norwegian's code as false.
        code = None if given is None else "no" if given is False else str(given)
        try:
            language_of(code)
        except InputError as error:
            raise ValueError(str(error)) from None
        return code

    @model_validator(mode="after")
    def _english_scenes(self) -> Self:
        if self.scenes and not language_of(self.language).is_english:
            raise ValueError("synthetic scenes have English captions; leave out `language`")
        return self


class LimitSettings(Settings):
    """The most images that each split keeps."""

    train: PositiveInt | None = None
    val: PositiveInt | None = None
    test: PositiveInt | None = None


class SplitSettings(Settings):
    """Which images are for training, validation and testing."""

    method: Literal[
        "auto", "official", "karpathy", "devlin", "lists", "seeded", "cross-validation"
    ] = "auto"
    seed: int = 0
    file: str | None = None
    restval: bool = False
    train: str | None = None
    val: str | None = None
    test: str | None = None
    val_fraction: float = Field(default=0.1, gt=0, lt=1)
    test_fraction: float = Field(default=0.1, gt=0, lt=1)
    limit: PositiveInt | LimitSettings | None = None
    folds: int = Field(default=4, ge=2)
    # The fold that is tested, counted from 1. If it is not set, the study runs every fold and pools
    # them.
    fold: PositiveInt | None = None

    @model_validator(mode="after")
    def _fit_the_method(self) -> Self:
        if self.method == "lists" and not self.test:
            raise ValueError("method 'lists' needs `test`, which is a file of image ids")
        if self.method != "lists" and (self.train or self.val or self.test):
            raise ValueError(
                "`train`, `val` and `test` are files of ids for method 'lists'; "
                "for shares of the data, set `val_fraction` and `test_fraction`"
            )
        if self.method != "karpathy" and self.file:
            raise ValueError("`file` is for method 'karpathy'")
        if self.method == "cross-validation":
            if (self.fold or 1) > self.folds:
                raise ValueError(f"there is no fold {self.fold} of {self.folds}")
            if self.val_fraction + 1 / self.folds >= 1:
                raise ValueError("`val_fraction` and one fold leave nothing to train on")
        elif self.fold or self.folds != type(self).model_fields["folds"].default:
            raise ValueError("`folds` and `fold` are for method 'cross-validation'")
        elif self.val_fraction + self.test_fraction >= 1:
            raise ValueError("`val_fraction` and `test_fraction` leave nothing to train on")
        return self

    @property
    def pools_folds(self) -> bool:
        return self.method == "cross-validation" and self.fold is None

    def for_key(self) -> dict[str, object]:
        """Return the settings for the split's key. Folds count only in cross-validation."""
        unused = set() if self.method == "cross-validation" else {"folds", "fold"}
        return self.model_dump(mode="json", exclude=unused)

    def limit_of(self, split: str) -> int | None:
        return getattr(self.limit, split) if isinstance(self.limit, LimitSettings) else self.limit
