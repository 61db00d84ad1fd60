"""Settings of the training loop, and of the hardware that it runs on."""

from typing import Annotated, Literal

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt

from capstudy.settings import Settings

Fraction = Annotated[float, Field(ge=0, lt=1)]


class Recipe(Settings):
    """AdamW. The rate rises linearly over `warmup` of the steps, then falls linearly to zero."""

    epochs: PositiveInt = 10
    batch_size: PositiveInt = 128
    learning_rate: PositiveFloat = 1e-3
    weight_decay: NonNegativeFloat = 0.01
    warmup: Fraction = 0.05
    clip_norm: PositiveFloat = 5.0


class Compute(Settings):
    """Where jobs run. Changing these settings re-runs nothing."""

    device: Literal["gpu", "auto", "cpu"] = "auto"
    threads: PositiveInt = 4
    # These factors multiply every request to the scheduler for memory and time.
    memory_factor: PositiveFloat = 1.0
    time_factor: PositiveFloat = 1.0
    checkpoint_seconds: NonNegativeFloat = 120.0
