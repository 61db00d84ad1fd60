"""Any Hugging Face vision model, or the image tower of a model such as CLIP."""

from inspect import signature
from typing import Any

import torch
import transformers
from PIL.Image import Image
from torch import Tensor

from capstudy.errors import InputError
from capstudy.features.backbones.base import Backbone, patches_as_map
from capstudy.features.backbones.model_types import is_vit_mae
from capstudy.features.settings import BackboneSettings
from capstudy.hub import cached_revision, from_hub


class HuggingFaceBackbone(Backbone):
    """A backbone whose vector is the mean region, preceded by the class token if there is one.

    With `vector: pooled`, the vector is instead the pooled embedding, which a model with a text
    tower compares with texts.
    """

    def __init__(self, settings: BackboneSettings, revision: str | None) -> None:
        super().__init__()
        transformers.logging.disable_progress_bar()
        source = settings.folder or settings.name
        planned_as_mae = is_vit_mae(settings)
        config = from_hub(transformers.AutoConfig, source, revision)
        if is_vit_mae(settings) and not planned_as_mae:
            raise InputError(
                f"{source} has now been fetched, and is a ViT-MAE. That changes where its features "
                "are stored, so run the same command again."
            )
        self.revision = None if settings.folder else revision or cached_revision(source)
        self.processor = from_hub(transformers.AutoImageProcessor, source, self.revision)
        if settings.is_random:
            model = transformers.AutoModel.from_config(config, trust_remote_code=False)
        else:
            # A folder is fingerprinted by its safetensors. On the hub, a model may have only .bin.
            formats = {"use_safetensors": True} if settings.folder else {}
            model = from_hub(transformers.AutoModel, source, self.revision, **formats)
        # A ViT's checkpoint may have no pooler, which transformers would then fill at random.
        with_text = hasattr(model, "vision_model") or config.model_type.startswith("siglip")
        if settings.vector == "pooled" and not with_text:
            raise ValueError("vector: pooled needs a model that was trained with text")
        self.model = getattr(model, "vision_model", model).float()
        projection = getattr(model, "visual_projection", torch.nn.Identity())
        self.projection = projection.float() if settings.vector == "pooled" else None
        self.is_mae = config.model_type == "vit_mae"
        if self.is_mae:
            self.model.config.mask_ratio = 0.0
        self.mean, self.std = self.processor.image_mean, self.processor.image_std

    def preprocess(self, image: Image) -> Tensor:
        return self.processor(images=image, return_tensors="pt")["pixel_values"][0]

    def forward(self, pixels: Tensor, **options: Any) -> tuple[Tensor, Tensor]:
        if self.is_mae:
            # ViT-MAE sorts the patches by this noise, even when it masks none.
            rows, columns = (side // self.model.config.patch_size for side in pixels.shape[2:])
            order = torch.arange(rows * columns, device=pixels.device)
            options["noise"] = order.expand(len(pixels), -1)
        output = self.model(pixel_values=pixels, **options)
        hidden = output.last_hidden_state
        regions = patches_as_map(hidden) if hidden.ndim == 3 else hidden
        if self.projection is not None:
            return self.projection(output.pooler_output.flatten(1)), regions
        vectors = regions.mean(dim=(2, 3))
        if hidden.ndim == 3 and hidden.shape[1] > regions[0, 0].numel():
            vectors = torch.cat([hidden[:, 0], vectors], dim=1)
        return vectors, regions

    def dense(self, pixels: Tensor) -> Tensor:
        """Return the map of regions.

        A ViT's position embeddings are interpolated, so that it can take other input sizes.
        """
        if "interpolate_pos_encoding" in signature(self.model.forward).parameters:
            return self(pixels, interpolate_pos_encoding=True)[1]
        return super().dense(pixels)
