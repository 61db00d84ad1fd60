"""Settings of the neural captioners."""

from typing import Self

from pydantic import (
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    model_validator,
)

from capstudy.features.settings import ImageVector
from capstudy.settings import Settings, Sizes
from capstudy.systems.n_best import NBestSettings
from capstudy.training.settings import Fraction, Recipe

# The suffix that names a neural system after further training on CIDEr-D.
SELF_CRITICAL = "-self-critical"


class Search(Settings):
    beam: PositiveInt = 3
    max_length: PositiveInt = 20
    # Captions are ranked by log-probability / length ** length_normalisation; 0 is off.
    length_normalisation: NonNegativeFloat = 0.0


class Attention(Settings):
    """Settings of the attention models.

    All but `attributes` are factors on terms of a caption's loss, in which the cross-entropy is
    summed over words.
    """

    coverage: NonNegativeFloat = 0.05
    reinforce: NonNegativeFloat = 1.0
    entropy: NonNegativeFloat = 0.002
    attributes: PositiveInt = 10
    sparsity: NonNegativeFloat = 0.01


class SelfCritical(Settings):
    """Settings of self-critical training. Each image of a batch gets `samples` captions."""

    samples: PositiveInt = 5
    # At a temperature of 1, samples score far below searched captions, and the model gains most by
    # shortening its captions.
    temperature: PositiveFloat = 0.5
    # The beam size of the search on the validation split, which chooses the epoch.
    beam: PositiveInt = 3
    max_length: PositiveInt = 20
    training: Recipe = Recipe(batch_size=32, learning_rate=1e-4, weight_decay=0.0)


class Network(Settings):
    """What a neural captioner's trained weights depend on."""

    embedding: PositiveInt = 512
    hidden: PositiveInt = 512
    input_dropout: Fraction = 0.3
    output_dropout: Fraction = 0.5
    label_smoothing: Fraction = 0.0
    attention: Attention = Attention()
    training: Recipe = Recipe()


class NeuralSettings(Network):
    """A neural captioner: its network, the size of its ensemble, and its search."""

    seeds: PositiveInt = 1
    image_vector: ImageVector | None = None
    search: Search = Search()
    self_critical: SelfCritical = SelfCritical()


class DLstmSettings(NeuralSettings):
    n_best: NBestSettings = NBestSettings(beam=50)


class TransformerNetwork(Network):
    """Settings of a Transformer's network.

    `embedding` is every layer's width, and `hidden` is the width inside a feed-forward network.
    """

    layers: PositiveInt = 6
    encoder_layers: NonNegativeInt = 6
    heads: PositiveInt = 8
    dropout: Fraction = 0.1

    @model_validator(mode="after")
    def _check_heads(self) -> Self:
        if self.embedding % self.heads:
            raise ValueError(f"{self.heads} heads do not divide an embedding of {self.embedding}")
        return self


class TransformerSettings(NeuralSettings, TransformerNetwork):
    pass


class BeamSweep(Settings):
    systems: tuple[str, ...] = ("lstm-a3", "lstm-a5")
    sizes: Sizes = (1, 2, 3, 4, 5)


class NeuralBlocks(Settings):
    mrnn: NeuralSettings = NeuralSettings(embedding=200, hidden=500, search=Search(beam=10))
    lstm: NeuralSettings = NeuralSettings(embedding=1024, hidden=1024)
    d_lstm: DLstmSettings = DLstmSettings()
    transformer: TransformerSettings = TransformerSettings(
        hidden=2048,
        input_dropout=0.1,
        output_dropout=0.1,
        training=Recipe(epochs=15, learning_rate=4e-4, warmup=0.2),
    )
    beam_sweep: BeamSweep = BeamSweep()
