"""Any Hugging Face vision model, or the image tower of one such as CLIP."""

from typing import Any

import torch
import transformers
from PIL.Image import Image
from torch import Tensor

from capstudy.features.backbones.base import Backbone, patches_as_map
from capstudy.features.settings import BackboneSettings


class HuggingFaceBackbone(Backbone):
    """The vector is the mean region, after the class token if there is one."""

    def __init__(self, settings: BackboneSettings) -> None:
        super().__init__()
        transformers.logging.disable_progress_bar()
        source = settings.folder or settings.name
        self.processor = _cached_first(transformers.AutoImageProcessor, source)
        if settings.is_random:
            model = transformers.AutoModel.from_config(
                _cached_first(transformers.AutoConfig, source)
            )
        else:
            model = _cached_first(transformers.AutoModel, source, use_safetensors=True)
        self.model = getattr(model, "vision_model", model).float()
        self.mean, self.std = self.processor.image_mean, self.processor.image_std

    def preprocess(self, image: Image) -> Tensor:
        return self.processor(images=image, return_tensors="pt")["pixel_values"][0]

    def forward(self, pixels: Tensor) -> tuple[Tensor, Tensor]:
        hidden = self.model(pixel_values=pixels).last_hidden_state
        regions = patches_as_map(hidden) if hidden.ndim == 3 else hidden
        vectors = regions.mean(dim=(2, 3))
        if hidden.ndim == 3 and hidden.shape[1] > regions[0, 0].numel():
            vectors = torch.cat([hidden[:, 0], vectors], dim=1)
        return vectors, regions


def _cached_first(kind: Any, source: str, **options: bool) -> Any:
    """A node with no network would wait out the hub's timeouts before it looked in the cache."""
    try:
        return kind.from_pretrained(source, local_files_only=True, **options)
    except OSError:
        return kind.from_pretrained(source, **options)
