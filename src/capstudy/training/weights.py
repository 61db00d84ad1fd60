"""A trained model on disk: safetensors, with what is needed to rebuild it beside them."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from safetensors.torch import load_file, save_file
from torch import nn

from capstudy.store.arrays import read_tensors, write_tensors
from capstudy.store.atomic import StrPath
from capstudy.store.format import Format
from capstudy.store.records import read_record, write_record


def save_model(
    path: StrPath, model: nn.Module, description: Mapping[str, Any], kind: Format
) -> None:
    """Write `path`, and the description under the same name with the suffix .json."""
    # Copying separates tied weights, which safetensors would refuse.
    weights = {
        key: value.to("cpu", copy=True).contiguous() for key, value in model.state_dict().items()
    }
    write_record(Path(path).with_suffix(".json"), description, kind)
    write_tensors(path, weights, kind.stamp, save_file)


def read_description(path: StrPath, kind: Format) -> dict[str, Any]:
    return read_record(Path(path).with_suffix(".json"), kind)


def load_weights(path: StrPath, model: nn.Module) -> None:
    weights, _ = read_tensors(path, load_file)
    model.load_state_dict(weights)
    model.eval()
