"""Where a backbone's weights would come from, found without downloading or loading them."""

from pathlib import Path
from urllib.request import Request, urlopen

from safetensors import safe_open

from capstudy.errors import InputError
from capstudy.features.settings import BackboneSettings
from capstudy.hub import NETWORK_SECONDS, HubModel

_HUB_WEIGHTS = ["model.safetensors", "model.safetensors.index.json", "pytorch_model.bin"]


def locate_weights(backbone: BackboneSettings) -> str:
    """Say where a backbone's weights are, or raise the error that keeps them out of reach."""
    if backbone.is_random and backbone.source != "huggingface":
        return "random, so none are needed"
    if backbone.folder:
        return _in_folder(Path(backbone.folder), backbone)
    if backbone.source == "huggingface":
        return _on_hub(backbone.name, ["config.json"] if backbone.is_random else _HUB_WEIGHTS)
    if backbone.source == "torchvision":
        from torchvision.models import get_model_weights

        name, _, version = backbone.name.partition(".")
        known = get_model_weights(name).__members__
        if not (weights := known.get(version or "DEFAULT")):
            raise InputError(f"{name} has no weights '{version}', only {', '.join(known)}.")
        return _at_address(weights.url)
    from timm import models

    source, name = models.parse_model_name(backbone.name.removeprefix("timm/"))
    if source == "hf-hub":
        return _on_hub(name, _HUB_WEIGHTS)
    config = models.get_pretrained_cfg(name)
    if not (config and config.has_weights):
        raise InputError(f"timm has no pretrained model '{name}'.")
    if not config.hf_hub_id:
        return _at_address(config.url)
    return _on_hub(config.hf_hub_id, [*_HUB_WEIGHTS, *filter(None, [config.hf_hub_filename])])


def _in_folder(folder: Path, backbone: BackboneSettings) -> str:
    first = "model.safetensors" if backbone.source == "torchvision" else "config.json"
    for pattern in [first] if backbone.is_random else [first, "*.safetensors"]:
        if not any(folder.glob(pattern)):
            raise InputError(f"{folder} holds no {pattern}.")
    for file in folder.glob("*.safetensors"):
        safe_open(file, "numpy")  # This reads the header, and finds a file that is cut short.
    return f"in {folder}"


def _on_hub(model: str, files: list[str]) -> str:
    repository, _, revision = model.partition("@")
    return HubModel(repository, revision or None).locate(files)


def _at_address(address: str) -> str:
    """Say where the weights are that torch.hub fetches from an address."""
    from torch.hub import get_dir

    if Path(get_dir(), "checkpoints", Path(address).name).is_file():
        return "in the cache"
    try:
        urlopen(Request(address, method="HEAD"), timeout=NETWORK_SECONDS).close()
    except OSError as error:
        raise InputError(f"{address} cannot be reached: {error}") from None
    return f"to be fetched from {address}"
