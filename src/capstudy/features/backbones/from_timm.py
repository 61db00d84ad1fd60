"""Any timm model. Its vector is the input of its classifier."""

import timm
from PIL.Image import Image
from torch import Tensor

from capstudy.features.backbones.base import Backbone, patches_as_map, round_pooling_up
from capstudy.features.settings import BackboneSettings
from capstudy.hub import cached_revision, tensors_only


class TimmBackbone(Backbone):
    def __init__(self, settings: BackboneSettings, revision: str | None) -> None:
        super().__init__()
        name = f"local-dir:{settings.folder}" if settings.folder else settings.name
        name, overlay = name.removeprefix("timm/"), None
        pretrained = not settings.is_random
        repository = _repository(name) if pretrained else None
        # timm asks the hub for the newest weights, unless it is given a commit.
        if repository and (revision := revision or cached_revision(repository)):
            if name.endswith(repository):
                name = f"{name}@{revision}"
            else:
                overlay = {"hf_hub_id": f"{repository}@{revision}"}
        with tensors_only():
            self.model = timm.create_model(
                name, pretrained=pretrained, pretrained_cfg_overlay=overlay, num_classes=0
            )
        self.revision = repository and (revision or cached_revision(repository))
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


def _repository(name: str) -> str | None:
    """The hub repository that holds a model's weights, unless the name fixes their revision."""
    source, model = timm.models.parse_model_name(name)
    if source is None:
        return getattr(timm.models.get_pretrained_cfg(model), "hf_hub_id", None)
    return model if source == "hf-hub" and "@" not in model else None
