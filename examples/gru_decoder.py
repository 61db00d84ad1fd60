"""A decoder of your own. Shapes name B images, K hypotheses an image and V vocabulary entries."""

from torch import nn

import capstudy


class GruDecoder(capstudy.Decoder):
    features = ("image",)

    class Settings(capstudy.Settings):
        hidden: int = 256

    def __init__(self, settings, vocabulary, sizes):
        super().__init__()
        width = sizes["image"]
        self.project = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, settings.hidden))
        self.embed = nn.Embedding(len(vocabulary), settings.hidden)
        self.cell = nn.GRUCell(settings.hidden, settings.hidden)
        self.output = nn.Linear(settings.hidden, len(vocabulary))

    def encode(self, inputs):
        """The context, which belongs to the images: (B, 1, hidden)."""
        return self.project(inputs["image"])[:, None]

    def initial_state(self, context):
        """A tuple of tensors (B, 1, ...), which search copies and reorders along K."""
        return (context.tanh(),)

    def step(self, context, state, words):
        """Read the words (B, K). Give the next word's log-probabilities (B, K, V) and the state."""
        read = self.embed(words) + context
        hidden = self.cell(read.flatten(0, 1), state[0].flatten(0, 1)).unflatten(0, words.shape)
        return self.output(hidden).float().log_softmax(-1), (hidden,)
