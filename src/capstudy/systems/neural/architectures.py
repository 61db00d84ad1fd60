"""The captioning systems that a study can name."""

from dataclasses import dataclass
from typing import Literal

Paper = Literal["devlin", "yao"]
Input = Literal["image", "attributes", "oracle"]


@dataclass(frozen=True)
class Wiring:
    """Where a member of the LSTM-A family is given its inputs (Yao et al., section 3.2)."""

    first: tuple[Input, ...] = ()
    every_word: tuple[Input, ...] = ()

    @property
    def inputs(self) -> tuple[Input, ...]:
        return (*self.first, *self.every_word)


LSTM_FAMILY = {
    "lstm": Wiring(first=("image",)),
    "lrcn": Wiring(every_word=("image",)),
    "lstm-a1": Wiring(first=("attributes",)),
    "lstm-a2": Wiring(first=("image", "attributes")),
    "lstm-a3": Wiring(first=("attributes", "image")),
    "lstm-a4": Wiring(first=("attributes",), every_word=("image",)),
    "lstm-a5": Wiring(first=("image",), every_word=("attributes",)),
    "lstm-a-oracle": Wiring(first=("oracle", "image")),
}

# Each neural system: the block of the study file that holds its settings, and what it reads.
NEURAL: dict[str, tuple[str, tuple[str, ...]]] = {
    "mrnn": ("mrnn", ("image",)),
    "d-lstm": ("d_lstm", ("detected",)),
    **{name: ("lstm", wiring.inputs) for name, wiring in LSTM_FAMILY.items()},
    "soft-attention": ("lstm", ("regions",)),
    "hard-attention": ("lstm", ("regions",)),
    "semantic-attention": ("lstm", ("image", "attributes")),
    "sentence-condition": ("lstm", ("image",)),
}
# The keys of the block `attention` that a system reads.
ATTENTION = {
    "soft-attention": ("coverage",),
    "hard-attention": ("reinforce", "entropy"),
    "semantic-attention": ("attributes", "sparsity"),
}
# After a neural system's name: that system, trained further on CIDEr-D.
SELF_CRITICAL = "-self-critical"

RETRIEVAL = ("1nn", "knn")

# The MRNN with a length bonus that is tuned as the re-ranked systems' weights are.
CONTROL = "mrnn+length"
# Any other `lists+scorer+...` may be named too.
RERANKED = ("d-me", "d-me+dmsm", "d-me+mrnn", "d-me+dmsm+mrnn", CONTROL)

SYSTEMS = (*RETRIEVAL, *NEURAL, *RERANKED)


@dataclass(frozen=True)
class Reranking:
    """A system that picks from n-best lists, with weights that MERT tunes on validation."""

    # The model whose search gives the lists.
    lists: str
    # The columns added to the lists' own features.
    scorers: tuple[str, ...] = ()
    # Weigh nothing but log-probability and length.
    length_only: bool = False
