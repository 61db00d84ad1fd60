"""Any timm model. Its vector is the input of its classifier."""

import timm
from PIL.Image import Image
from torch import Tensor

from capstudy.features.backbones.base import Backbone, patches_as_map, round_pooling_up
from capstudy.features.settings import BackboneSettings


class TimmBackbone(Backbone):
    def __init__(self, settings: BackboneSettings) -> None:
        super().__init__()
        name = f"local-dir:{settings.folder}" if settings.folder else settings.name
        self.model = timm.create_model(
            name.removeprefix("timm/"), pretrained=not settings.is_random, num_classes=0
        )
        config = timm.data.resolve_model_data_config(self.model)
        self.transform = timm.data.create_transform(**config)
        self.mean, self.std = config["mean"], config["std"]
        self.is_vgg = isinstance(self.model, timm.models.VGG)
        if self.is_vgg:
            round_pooling_up(self.model)

    def preprocess(self, image: Image) -> Tensor:
        return self.transform(image)

    def forward(self, pixels: Tensor) -> tuple[Tensor, Tensor]:
        features = self.model.forward_features(pixels)
        vectors = self.model.forward_head(features, pre_logits=True)
        if features.ndim == 3:
            return vectors, patches_as_map(features)
        channels_last = features.shape[1] != self.model.num_features
        return vectors, features.permute(0, 3, 1, 2) if channels_last else features

    def dense(self, pixels: Tensor) -> Tensor:
        if self.is_vgg:
            return self.model.pre_logits(self.model.forward_features(pixels))
        return super().dense(pixels)
