"""Where a model with attention over regions looks before each word."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd
import torch

from capstudy.features.backbones.base import Backbone
from capstudy.features.images import load_image
from capstudy.store.atomic import StrPath
from capstudy.systems.neural.corpus import Features, as_inputs
from capstudy.systems.neural.models import load_captioner
from capstudy.systems.neural.region_attention import RegionAttention


@torch.inference_mode()
def attention_maps(
    models: Sequence[StrPath],
    features: Features,
    examples: pd.DataFrame,
    backbone: Backbone,
) -> pd.DataFrame:
    """`examples` has each image's row of `features`, its caption and its file.

    Of an ensemble, the mean of its members' weights.
    """
    members, records = [load_captioner([path]) for path in models], []
    for example in examples.itertuples():
        inputs = as_inputs(features, slice(example.row, example.row + 1), torch.device("cpu"))
        weights = []
        for model, vocabulary in members:
            assert isinstance(model, RegionAttention)
            caption = torch.tensor([vocabulary.encode(example.caption)])
            own = model.unroll(model.encode(inputs), caption).weights[0, :-1]
            weights.append(own / own.sum(1, keepdim=True))
        pixels = backbone.preprocess(load_image(Path(example.file)))
        records.append(
            {
                "image_id": example.image_id,
                "caption": example.caption,
                "weights": torch.stack(weights).mean(0).tolist(),
                "picture": backbone.as_picture(pixels),
            }
        )
    return pd.DataFrame(records)
