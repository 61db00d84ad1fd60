"""CPU tensors with real values, which claim to be on cuda:0 and keep CUDA's rules of placement.

It shows that every tensor is where CUDA would need it. It says nothing of a GPU's kernels, memory
or speed. A tensor is on the pretended card if its storage is marked, so that its views are too.
"""

import os
from types import SimpleNamespace

import torch
from torch.overrides import TorchFunctionMode

CARD, HOST = torch.device("cuda", 0), torch.device("cpu")
_UNCHECKED = {
    "__set__",
    "_has_compatible_shallow_copy_type",
    "_parse_to",
    "device",
    "untyped_storage",
    "backward",
    "copy_",
}
# These take only a shape or a type from their other tensor, which may therefore be anywhere.
_BORROWING = {"view_as", "expand_as", "type_as", "new_tensor"}
# CUDA's autocast runs these in float32, and the CPU's does not.
_IN_FLOAT32 = {"softmax", "log_softmax", "sum", "cumsum", "exp", "log", "expm1", "pow", "norm"}
_IN_FLOAT32 |= {"softplus", "layer_norm", "logsumexp", "square", "normalize"}


def tensors_in(value):
    if isinstance(value, torch.Tensor):
        return [value]
    parts = value.values() if isinstance(value, dict) else value
    return (
        [each for part in parts for each in tensors_in(part)]
        if isinstance(value, dict | list | tuple)
        else []
    )


def is_on_card(tensor):
    return tensor.layout == torch.strided and hasattr(tensor.untyped_storage(), "on_card")


def put_on_card(result):
    for tensor in tensors_in(result):
        tensor.untyped_storage().on_card = True
    return result


def names_card(device):
    return str(device).startswith("cuda")


def read_attribute(getter, tensor):
    name, value = getattr(getter.__self__, "__name__", ""), getter(tensor)
    if not is_on_card(tensor):
        return value
    pretended = {"device": CARD, "is_cuda": True, "is_cpu": False}
    return put_on_card(value) if name == "grad" else pretended.get(name, value)


def move(name, tensor, *arguments, **options):
    to_card = name == "cuda" or (name == "to" and is_on_card(tensor))
    arguments, options = (list(arguments), options) if name == "to" else ([], {})
    place = options.get("device") or next(iter(arguments), None)
    if isinstance(place, torch.Tensor):
        to_card = is_on_card(place)
    elif isinstance(place, str | torch.device) and str(place) != "meta":
        to_card = names_card(place)
        options.update(device=HOST) if options.get("device") else arguments.__setitem__(0, HOST)
    moved = tensor.to(*arguments, **options)
    moved = tensor.clone() if moved is tensor and to_card != is_on_card(tensor) else moved
    return put_on_card(moved) if to_card else moved


def check_placement(name, arguments, options):
    """Raise what CUDA would, for an operation that has a tensor on the card."""
    checked = (arguments, options)
    if name in ("__getitem__", "__setitem__") and is_on_card(arguments[0]):
        # Indices may be on the host, and so may the values that fill a slice.
        checked = arguments[2:] if tensors_in(arguments[1]) else ()
    on_host = [tensor for tensor in tensors_in(checked) if tensor.dim() and not is_on_card(tensor)]
    if on_host and name not in _BORROWING:
        raise RuntimeError(f"Expected all tensors to be on the same device, in {name}")
    if name in ("numpy", "__array__", "pin_memory") and not options.get("force"):
        raise TypeError(f"{name} needs a tensor on the host, not on cuda:0")
    if options.get("generator"):
        raise RuntimeError("Expected a 'cuda' device type for generator")
    if name in ("lstm", "gru") and isinstance(arguments[6], bool):
        _, state, weights, *_ = arguments
        if not all(tensor.is_contiguous() for tensor in tensors_in(state)):
            raise RuntimeError("rnn: hx is not contiguous")
        if torch.is_grad_enabled() and weights[0].requires_grad and not arguments[6]:
            raise RuntimeError("cudnn RNN backward can only be called in training mode")


class PretendCuda(TorchFunctionMode):
    def __torch_function__(self, function, types, arguments=(), options=None):
        name, options = getattr(function, "__name__", ""), dict(options or {})
        if name == "__get__":
            return read_attribute(function, arguments[0])
        if name in _UNCHECKED:
            return function(*arguments, **options)
        if name in ("to", "cpu", "cuda"):
            return move(name, *arguments, **options)
        if options.get("device") is not None:
            if not names_card(options["device"]):
                return function(*arguments, **options)
            made = function(*arguments, **options | {"device": HOST})
            is_shared = name in ("as_tensor", "asarray") and not is_on_card(made)
            return put_on_card(made.clone() if is_shared else made)
        if not any(map(is_on_card, tensors_in((arguments, options)))):
            return arguments[0].clone() if name == "pin_memory" else function(*arguments, **options)
        check_placement(name, arguments, options)
        first, *rest = arguments or [None]
        if (
            name in _IN_FLOAT32
            and torch.is_autocast_enabled("cpu")
            and getattr(first, "dtype", None) == torch.bfloat16
        ):
            arguments = first.float(), *rest
        return put_on_card(function(*arguments, **options))


def install():
    """Pretend for the rest of this process. PRETEND_FREE_BYTES is the room on the card."""
    room = int(os.environ.get("PRETEND_FREE_BYTES", 2**34))
    answers = {
        **dict.fromkeys(["is_available", "is_initialized"], True),
        "is_bf16_supported": os.environ.get("PRETEND_BFLOAT16") == "1",
        **dict.fromkeys(
            ["init", "_lazy_init", "synchronize", "manual_seed_all", "set_rng_state", "empty_cache"]
        ),
        "is_current_stream_capturing": False,
        "current_device": 0,
        "get_device_properties": SimpleNamespace(total_memory=2**34),
        "get_rng_state": torch.zeros(16, dtype=torch.uint8),
        "mem_get_info": (room, 2**34),
    }
    for name, answer in answers.items():
        setattr(torch.cuda, name, lambda *_, answer=answer, **__: answer)
    torch.cuda.get_device_name = lambda *_: f"pretend card {os.environ.get('CUDA_VISIBLE_DEVICES')}"
    torch.backends.cudnn.is_acceptable = lambda tensor: False
    torch.optim.Optimizer._accelerator_graph_capture_health_check = lambda optimizer: None
    begin_autocast = torch.autocast.__init__
    torch.autocast.__init__ = lambda self, device_type, *more, **options: begin_autocast(
        self, "cpu", *more, **options
    )
    PretendCuda().__enter__()
