"""Loading a pretrained model, and finding out beforehand whether that can work."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import psutil
import torch
import transformers
from safetensors import SafetensorError

from capstudy.asking.local.settings import Loadable
from capstudy.errors import InputError, first_few, suggestion
from capstudy.hub import from_hub
from capstudy.training.precision import fixed_bfloat16

# Beside the weights, a batch needs room for its activations, keys and values.
_HEADROOM = 1.2
_SMALLER = "Choose a smaller model, set dtype: bfloat16, or ask for a larger GPU or machine."


def weight_bytes(asked: Loadable, device: torch.device) -> int:
    """Check that a model can be loaded, and return the size that its weights have on a device.

    Only the model's small files are read, so nothing large is fetched.
    """
    known = transformers.GenerationConfig().to_dict()
    for key in (key for key in asked.generation if key not in known):
        place = f"{asked.place}.generation"
        raise InputError(f"{place}: transformers has no '{key}'; {suggestion(key, known)}")
    config = _load(asked, transformers.AutoConfig)
    with _explained(asked), torch.device("meta"):
        trust = asked.settings.trust_remote_code
        model = _auto_class(config).from_config(config, trust_remote_code=trust)
    load_processor(asked)
    return int(model.num_parameters() * _dtype(asked, device, may_fix=False).itemsize)


def check_model(asked: Loadable, device: torch.device) -> float:
    """Check that a model can be loaded and fits in memory, and return its weights' megabytes."""
    size = weight_bytes(asked, device)
    if _HEADROOM * size > (room := _memory(device)):
        raise InputError(
            f"{asked.place}: {asked.settings.model} needs about {_HEADROOM * size / 1e9:.1f} GB, "
            f"but the {'GPU' if device.type == 'cuda' else 'machine'} has {room / 1e9:.1f} GB. "
            + _SMALLER
        )
    return size / 1e6


def load_model(asked: Loadable, device: torch.device) -> Any:
    asked.hub_model.check_unchanged()
    config = _load(asked, transformers.AutoConfig)
    formats = {"use_safetensors": True} if asked.hub_model.is_folder else {}
    model, report = _load(
        asked,
        _auto_class(config),
        dtype=_dtype(asked, device),
        output_loading_info=True,
        **formats,
    )
    # transformers would fill missing weights at random. An encoder's pooler may be missing, because
    # it plays no part in a caption.
    if absent := sorted(key for key in report["missing_keys"] if "pooler" not in key):
        raise InputError(f"{asked.settings.model} lacks the weights {first_few(absent, 3)}.")
    with out_of_memory_explained(asked):
        return model.to(device).eval()


def load_processor(asked: Loadable) -> tuple[Any, Any]:
    """Load the processor that prepares a model's inputs, and the tokenizer.

    An older model has no joint processor, so its image processor is loaded instead.
    """
    options = asked.settings.processor
    processor = _load(asked, transformers.AutoProcessor, **options)
    if not hasattr(processor, "tokenizer"):
        processor = _load(asked, transformers.AutoImageProcessor, **options)
    tokenizer = getattr(processor, "tokenizer", None) or _load(asked, transformers.AutoTokenizer)
    # transformers would silently ignore an option that none of these objects has.
    owners = [processor, tokenizer, getattr(processor, "image_processor", None)]
    for key in (key for key in options if not any(hasattr(owner, key) for owner in owners)):
        raise InputError(f"{asked.place}.processor: the processor has no '{key}'.")
    template = str(getattr(processor, "chat_template", None))
    for key in (key for key in asked.settings.chat_template if key not in template):
        raise InputError(f"{asked.place}.chat_template: the model's template has no '{key}'.")
    tokenizer.padding_side = "left"
    tokenizer.pad_token = tokenizer.pad_token or tokenizer.eos_token
    return processor, tokenizer


@contextmanager
def out_of_memory_explained(asked: Loadable) -> Iterator[None]:
    try:
        yield
    except torch.OutOfMemoryError:
        raise InputError(
            f"{asked.place}: the GPU's memory ran out. Lower {asked.place}.batch_size, "
            f"which keeps the answers so far. Or else: {_SMALLER}"
        ) from None


def _auto_class(config: Any) -> Any:
    """Choose the Auto class that loads a model. A model with custom code names it in `auto_map`."""
    auto_map = getattr(config, "auto_map", None) or {}
    causal = "AutoModelForCausalLM" in auto_map and "AutoModelForImageTextToText" not in auto_map
    built_in = type(config) in transformers.MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING
    if causal and not built_in:
        return transformers.AutoModelForCausalLM
    return transformers.AutoModelForImageTextToText


def _dtype(asked: Loadable, device: torch.device, may_fix: bool = True) -> torch.dtype:
    if asked.settings.dtype != "auto":
        return getattr(torch, asked.settings.dtype)
    bfloat16 = fixed_bfloat16(asked.store.precision, device, may_fix)
    return torch.bfloat16 if bfloat16 else torch.float32


def _memory(device: torch.device) -> int:
    if device.type == "cuda":
        return torch.cuda.get_device_properties(device).total_memory
    return psutil.virtual_memory().total


def _load(asked: Loadable, kind: Any, **options: Any) -> Any:
    transformers.logging.disable_progress_bar()
    model, trust = asked.hub_model, asked.settings.trust_remote_code
    with _explained(asked):
        return from_hub(kind, model.source, model.commit, trust_remote_code=trust, **options)


@contextmanager
def _explained(asked: Loadable) -> Iterator[None]:
    try:
        yield
    except (OSError, ImportError, KeyError, TypeError, ValueError, SafetensorError) as error:
        cause = str(error).strip().partition("\n")[0][:200]
        remedy = "It must be an image-to-text model that this version of transformers knows."
        if "trust_remote_code" in str(error):
            remedy = (
                "It comes with code of its own. If you have read that and trust it, set "
                f"{asked.place}.trust_remote_code: true."
            )
        raise InputError(
            f"{asked.place}: {asked.settings.model} cannot be loaded ({cause}).\n{remedy}"
        ) from None
