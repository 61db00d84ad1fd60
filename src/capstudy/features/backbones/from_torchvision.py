"""Any torchvision classifier. Its vector is the input of its last layer: fc7, or pool5."""

from pathlib import Path

from PIL.Image import Image
from safetensors.torch import load_file
from torch import Tensor, nn
from torchvision import models

from capstudy.features.backbones.base import Backbone, patches_as_map, round_pooling_up
from capstudy.features.settings import BackboneSettings

# The options that torchvision sets for GoogLeNet and Inception v3 only when it downloads their
# weights itself.
_INCEPTION_OPTIONS = {"transform_input": True, "init_weights": False}


class TorchvisionBackbone(Backbone):
    """A classifier named by its architecture, perhaps with weights: `resnet152.IMAGENET1K_V1`."""

    def __init__(self, settings: BackboneSettings, revision: str | None) -> None:
        super().__init__()
        name, _, version = settings.name.partition(".")
        weights = models.get_model_weights(name)[version or revision or "DEFAULT"]
        if settings.is_random or settings.folder:
            options = _INCEPTION_OPTIONS if name in ("googlenet", "inception_v3") else {}
            self.model = models.get_model(name, **options)
        else:
            self.model = models.get_model(name, weights=weights)
            self.revision = weights.name
        self._drop_auxiliary_heads()
        if settings.folder and not settings.is_random:
            stored = load_file(Path(settings.folder) / "model.safetensors")
            wanted = self.model.state_dict()
            self.model.load_state_dict({key: stored[key] for key in stored if key in wanted})
        self._drop_classifier()
        if isinstance(self.model, models.VGG):
            round_pooling_up(self.model)
        self.transform = weights.transforms()
        self.mean, self.std = self.transform.mean, self.transform.std
        # torchvision has no common way to ask for the last feature map, so hooks record it during
        # the forward pass.
        for child in self.model.children():
            child.register_forward_hook(lambda _, __, output: self._notice(output))
        for module in self.model.modules():
            if isinstance(module, nn.AdaptiveAvgPool2d):
                module.register_forward_pre_hook(lambda _, inputs: self._notice(inputs[0]))

    def preprocess(self, image: Image) -> Tensor:
        return self.transform(image)

    def forward(self, pixels: Tensor) -> tuple[Tensor, Tensor]:
        return self.model(pixels), self._last_map

    def dense(self, pixels: Tensor) -> Tensor:
        """Return the fully convolutional map.

        For VGG, fc6 slides as a 7x7 convolution and fc7 as a 1x1 (Fang et al. 2015).
        """
        if not isinstance(self.model, models.VGG):
            return super().dense(pixels)
        pool5, fc6 = self.model.features(pixels), self.model.classifier[0]
        cells = nn.functional.conv2d(pool5, fc6.weight.unflatten(1, (-1, 7, 7)), fc6.bias)
        return self.model.classifier[1:](cells.permute(0, 2, 3, 1)).permute(0, 3, 1, 2)

    def _notice(self, tensor: Tensor) -> None:
        if tensor.ndim == 3:
            self._last_map = patches_as_map(tensor)
        elif tensor.ndim == 4 and tensor.shape[-1] > 1:
            self._last_map = tensor

    def _drop_auxiliary_heads(self) -> None:
        for head in ("aux1", "aux2", "AuxLogits"):
            if hasattr(self.model, head):
                setattr(self.model, head, None)
                self.model.aux_logits = False

    def _drop_classifier(self) -> None:
        linear = [name for name, part in self.model.named_modules() if isinstance(part, nn.Linear)]
        if linear:
            self.model.set_submodule(linear[-1], nn.Identity())
        else:  # SqueezeNet classifies with a convolution.
            self.model.classifier = nn.AdaptiveAvgPool2d(1)
