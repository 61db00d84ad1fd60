"""A Transformer (Vaswani et al. 2017) that reads an image's vector and regions, and writes words.

Each sublayer is x + dropout(f(norm(x))). A position's keys and values lie side by side in one
row of twice the width.
"""

import os
from collections.abc import Mapping
from typing import Any, cast

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn.functional import scaled_dot_product_attention

from capstudy.systems.neural.built_in import BuiltInDecoder
from capstudy.systems.neural.decoder import Context, Inputs, State, previous_words
from capstudy.systems.neural.settings import TransformerNetwork
from capstudy.text.vocabulary import Vocabulary
from capstudy.training.layers import Dropout, Linear

# The environment variable that turns on `torch.compile` for training.
COMPILE = "CAPSTUDY_COMPILE"


class Cache:
    """One layer's keys and values, side by side: a row for each word that a hypothesis has read.

    A hypothesis holds only the numbers of its rows, so reordering a beam copies no keys or values.
    """

    def __init__(self, empty: Tensor) -> None:
        """Start from `empty` (0, 2 * width). Only the first `length` of `rows` are ever in use."""
        self.rows, self.length = empty, 0

    def extend(self, rows: Tensor) -> None:
        start, self.length = self.length, self.length + len(rows)
        if self.length > len(self.rows):
            earlier, self.rows = self.rows[:start], rows.new_empty(2 * self.length, rows.shape[1])
            self.rows[:start] = earlier
        self.rows[start : self.length] = rows


class Transformer(BuiltInDecoder):
    """An encoder and a decoder, joined by attention to the encoder's output: the memory.

    The memory has an entry for each region, for the image vector, and for any attributes.
    """

    def __init__(
        self, network: TransformerNetwork, vocabulary: Vocabulary, sizes: Mapping[str, int]
    ) -> None:
        super().__init__(network, vocabulary, sizes, network.embedding)
        width = network.embedding
        self.project = nn.ModuleDict({kind: Linear(sizes[kind], width) for kind in sorted(sizes)})
        self.encoder = nn.ModuleList(Layer(network) for _ in range(network.encoder_layers))
        self.decoder = nn.ModuleList(Layer(network, decodes=True) for _ in range(network.layers))
        self.memory_norm, self.norm = nn.LayerNorm(width), nn.LayerNorm(width)
        self.dropout = Dropout(network.dropout)

    def adapt(self, features: Mapping[str, NDArray[Any]], captions: NDArray[np.int32]) -> None:
        super().adapt(features, captions)
        if os.environ.get(COMPILE):
            # Layers of one kind share their compiled code. Without a GPU they are only traced.
            backend = "inductor" if torch.cuda.is_available() else "aot_eager"
            for layer in (*self.encoder, *self.decoder):
                layer.compile(backend=backend, dynamic=True)

    def encode(self, inputs: Inputs) -> Context:
        """The memory's keys and values for each layer. An image's hypotheses share them."""
        entries = [
            project(self.input_dropout(self.standardise[kind](inputs[kind])))
            for kind, project in self.project.items()
        ]
        memory = torch.cat(
            [entry if entry.ndim == 3 else entry[:, None] for entry in entries], dim=1
        )
        for layer in self.encoder:
            memory = layer(memory)
        memory = self.memory_norm(memory)
        return tuple(cast(Layer, layer).to_memory.key_value(memory) for layer in self.decoder)

    def initial_state(self, context: Context) -> State:
        """Each hypothesis's row numbers (B, K, words), followed by a `Cache` for each layer."""
        places = context[0].new_empty(len(context[0]), 1, 0, dtype=torch.long)
        return places, *(Cache(memory[0, :0]) for memory in context)

    def step(self, context: Context, state: State, words: Tensor) -> tuple[Tensor, State]:
        places, *caches = state
        hidden = self._read(words[..., None], start=places.shape[2])[:, :, 0]
        new = caches[0].length + torch.arange(words.numel(), device=words.device)
        places = torch.cat([places, new.view(*words.shape, 1)], dim=2)
        # The first layer's input is the same for all the hypotheses that have the same last word.
        alike = None if self.training else words
        for layer, memory, cache in zip(self.decoder, context, caches, strict=True):
            hidden, alike = cast(Layer, layer).step(hidden, memory, cache, places, alike), None
        return self.log_probs(self.norm(hidden)), (places, *caches)

    def teacher_forcing(self, context: Context, captions: Tensor) -> Tensor:
        hidden = self._read(previous_words(captions), start=0)
        for layer, memory in zip(self.decoder, context, strict=True):
            hidden = layer(hidden, memory)
        return self.logits(self.norm(hidden))

    def _read(self, words: Tensor, start: int) -> Tensor:
        """Embed the words, and add sinusoids of their positions, scaled to be about as large."""
        width, device = self.embed.embedding_dim, words.device
        rates = 10_000 ** -(torch.arange(0, width, 2, device=device) / width)
        angles = torch.arange(start, start + words.shape[-1], device=device)[:, None] * rates
        positions = torch.cat([angles.sin(), angles.cos()], dim=1)[:, :width]
        return self.dropout(self.embed(words) + 0.25 * positions)


class Layer(nn.Module):
    """Self-attention; in the decoder, attention to the memory; then a feed-forward network."""

    def __init__(self, network: TransformerNetwork, decodes: bool = False) -> None:
        super().__init__()
        width, self.dropout = network.embedding, Dropout(network.dropout)
        self.self_norm, self.to_self = nn.LayerNorm(width), Attention(width, network.heads)
        if decodes:
            self.memory_norm, self.to_memory = nn.LayerNorm(width), Attention(width, network.heads)
        self.feed_forward = nn.Sequential(
            nn.LayerNorm(width),
            Linear(width, network.hidden),
            nn.ReLU(inplace=True),
            Linear(network.hidden, width),
        )

    def forward(self, hidden: Tensor, memory: Tensor | None = None) -> Tensor:
        """Read all of the positions (B, T, width) at once."""
        normed, decodes = self.self_norm(hidden), memory is not None
        hidden = hidden + self.dropout(
            self.to_self(normed, self.to_self.key_value(normed), decodes)
        )
        if decodes:
            hidden = hidden + self.dropout(self.to_memory(self.memory_norm(hidden), memory))
        return hidden + self.dropout(self.feed_forward(hidden))

    def step(
        self, hidden: Tensor, memory: Tensor, cache: Cache, places: Tensor, alike: Tensor | None
    ) -> Tensor:
        """Read the next word (B, K, width) of each hypothesis, and add its row to the cache.

        Hypotheses that have equal numbers in `alike` (B, K) have equal rows of `hidden`.
        """
        normed = self.self_norm(hidden)
        cache.extend(self.to_self.key_value(normed, alike).flatten(0, 1))
        queries = self.to_self.query(normed, alike)
        hidden = hidden + self.dropout(self.to_self.step(queries, cache.rows, places))
        queries = self.to_memory.query(self.memory_norm(hidden))
        hidden = hidden + self.dropout(self.to_memory.step(queries, memory))
        return hidden + self.dropout(self.feed_forward(hidden))


class Attention(nn.Module):
    """softmax(Q K' / sqrt(D)) V for each head of D values, joined and projected."""

    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.query, self.key_value = Linear(width, width), Linear(width, 2 * width)
        self.output = Linear(width, width)

    def forward(self, asking: Tensor, rows: Tensor, causal: bool = False) -> Tensor:
        return self.output(self._mix(self.query(asking), rows, causal))

    def step(self, queries: Tensor, rows: Tensor, places: Tensor | None = None) -> Tensor:
        """Queries (B, K, width) attend to their `places` in a cache, or to their image's rows."""
        if places is None:
            # The hypotheses of an image query its memory as the words of one caption would.
            mixed = self._mix(queries, rows)
        else:
            cached = rows.index_select(0, places.flatten()).unflatten(0, (-1, places.shape[2]))
            mixed = self._mix(queries.flatten(0, 1)[:, None], cached)
        return self.output(mixed.view_as(queries))

    def _mix(self, queries: Tensor, rows: Tensor, causal: bool = False) -> Tensor:
        parts = queries, *rows.chunk(2, dim=-1)
        queries, keys, values = (
            part.unflatten(2, (self.heads, -1)).transpose(1, 2) for part in parts
        )
        mixed = scaled_dot_product_attention(queries, keys, values, is_causal=causal)
        return mixed.transpose(1, 2).flatten(2)
