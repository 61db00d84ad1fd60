"""Small inputs that several test files share."""

import pandas as pd
import torch

from capstudy.data.stored import SplitCaptions
from capstudy.systems.neural.architectures import ARCHITECTURES
from capstudy.systems.neural.models import ModelConfig

# test_today.py runs these built-in systems.
NOT_IN_THE_DEMO = (
    "transformer",
    "transformer-attributes",
    "smolvlm",
    "d-me+siglip",
    "d-me+siglip+mrnn",
)
SIZES = {"image": 5, "attributes": 4, "oracle": 4, "detected": 2, "regions": 5}


def split_of(captions):
    """From {image id: [tokenized captions]}."""
    rows = [(image, text, text) for image, texts in captions.items() for text in texts]
    return SplitCaptions(pd.DataFrame(rows, columns=["image_id", "caption", "tokens"]))


def small_model(system, words="abc", seed=0, spread=1.0):
    """Weights large enough that every input and word matters."""
    torch.manual_seed(seed)
    sizes = {kind: SIZES[kind] for kind in ARCHITECTURES[system].inputs}
    network = {"embedding": 6, "hidden": 7}
    if ARCHITECTURES[system].block == "transformer":
        network |= {"layers": 2, "encoder_layers": 1, "heads": 2}
    model = ModelConfig(system=system, network=network, sizes=sizes, words=list(words)).build()
    for parameter in model.parameters():
        torch.nn.init.normal_(parameter, std=spread)
    return model.eval().requires_grad_(False)


def small_inputs(system, images=3):
    random = torch.Generator().manual_seed(1)
    shapes = {kind: (4, size) if kind == "regions" else (size,) for kind, size in SIZES.items()}
    inputs = {
        kind: torch.rand(images, *shapes[kind], generator=random)
        for kind in ARCHITECTURES[system].inputs
    }
    return {
        kind: (values > 0.3).float() if kind == "detected" else values
        for kind, values in inputs.items()
    }
