"""Where a model with attention over regions looks before each word."""

from collections.abc import Mapping

import pandas as pd
import torch

from capstudy.data.photographs import load_image
from capstudy.data.sampling import sample_images
from capstudy.features.backbones.base import Backbone
from capstudy.features.image_sets import ImageSet
from capstudy.systems.neural.corpus import as_inputs
from capstudy.systems.neural.region_attention import RegionAttention
from capstudy.systems.neural.system import NeuralSystem

_EXAMPLES = 2


@torch.inference_mode()
def attention_maps(
    system: NeuralSystem,
    images: ImageSet,
    captions: Mapping[str, str],
    backbone: Backbone,
    seed: int,
) -> pd.DataFrame:
    """Return the regions' weights before each word, for a seeded sample of the images.

    An ensemble's weights are the mean of its members'.
    """
    members, records = [system.load([file]) for file in system.model_files()], []
    for row in sample_images(images.ids, _EXAMPLES, seed, "glances"):
        inputs = as_inputs(system.read_inputs(images), slice(row, row + 1), "cpu")
        image_id, weights = images.ids[row], []
        tokens = system.language.unwrite(captions[image_id])
        for model, vocabulary in members:
            assert isinstance(model, RegionAttention)
            caption = torch.tensor([vocabulary.encode(tokens)])
            attention = model.unroll(model.encode(inputs), caption).weights[0, :-1]
            weights.append(attention / attention.sum(1, keepdim=True))
        picture = backbone.as_picture(backbone.preprocess(load_image(images.files[row])))
        mean = torch.stack(weights).mean(0).tolist()
        records.append((image_id, tokens, mean, picture))
    return pd.DataFrame(records, columns=["image_id", "caption", "weights", "picture"])
