"""The device, the threads and the precision that a job computes with."""

import logging
import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

import torch

from capstudy.errors import InputError
from capstudy.store.memory import keep_freed_memory
from capstudy.training.layers import Lstm

log = logging.getLogger(__name__)

Device = torch.device | str
_DEVICE_FILES = Path("/dev")


def choose_device(policy: str, threads: int) -> torch.device:
    """Keep torch to the job's threads, and pick its device as `compute.device` says."""
    torch.set_num_threads(threads)
    # Saturated gates give subnormal gradients, which a CPU handles many times more slowly.
    torch.set_flush_denormal(True)
    keep_freed_memory()
    device = available_device(policy)
    if policy == "gpu" and device.type == "cpu":
        raise InputError(
            f"The study asks for a GPU, but torch {torch.__version__} has none: {_why_no_gpu()}\n"
            "See docs/cluster.md. A study small enough for the CPU may set compute.device: auto."
        )
    name = torch.cuda.get_device_name(device) if device.type == "cuda" else "cpu"
    has = "with" if has_bfloat16(device) else "without"
    log.info("Device: %s %s support for bfloat16, threads: %d", name, has, threads)
    return device


def available_device(policy: str) -> torch.device:
    """Return the GPU if there is one and `policy` allows it, and otherwise the CPU."""
    if policy != "cpu" and torch.cuda.is_available():
        # Newer releases of torch hand some products to Triton, which needs a C compiler and
        # Python's headers. Compute nodes often have neither.
        with suppress(ModuleNotFoundError):
            import_module("torch.backends.python_native").triton.enabled = False
        return torch.device("cuda")
    if policy != "cpu" and _holds_a_card():
        raise InputError(
            f"Slurm has given this job a GPU, but torch {torch.__version__} cannot use it: "
            f"{_why_no_gpu()}\nInstall a torch that suits the driver, or set compute.device: cpu."
        )
    return torch.device("cpu")


def _holds_a_card() -> bool:
    is_allocated = any(os.environ.get(name) for name in ("SLURM_JOB_GPUS", "SLURM_STEP_GPUS"))
    return is_allocated and any(_DEVICE_FILES.glob("nvidia[0-9]*"))


def _why_no_gpu() -> str:
    """Return the reason why torch has no GPU.

    `is_available` gives the same answer for a missing device, an old driver and a build without
    CUDA.
    """
    try:
        torch.cuda.init()
    except (AssertionError, RuntimeError) as error:
        return _first_line(error)
    return "no CUDA device is visible."


def _first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0]


def try_gpu() -> None:
    """Run a tiny network on the GPU, and raise an error if that fails.

    A driver or a torch that does not suit the device shows only when something is computed.
    """
    device = choose_device("gpu", 1)
    try:
        with mixed_precision(device):
            maps = torch.nn.Conv2d(3, 8, 3).to(device)(torch.ones(2, 3, 4, 4, device=device))
            total = Lstm(4, 8).to(device)(maps.flatten(2))[0].sum()
        total.backward()
        total.item()
    except RuntimeError as error:
        reason = _first_line(error)
        raise InputError(f"torch sees a GPU but cannot compute on it: {reason}") from None


@cache
def has_bfloat16(device: torch.device) -> bool:
    """Whether the hardware computes in bfloat16. Emulating it is slower than float32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return bool(torch.cpu.get_capabilities().get("avx512_bf16", False))


def mixed_precision(
    device: torch.device, bfloat16: bool | None = None
) -> AbstractContextManager[object]:
    """Compute in bfloat16 if the hardware has it, unless `bfloat16` says what to do."""
    enabled = has_bfloat16(device) if bfloat16 is None else bfloat16
    return torch.autocast(device.type, torch.bfloat16, enabled=enabled)


@contextmanager
def full_float32() -> Iterator[None]:
    """Turn off TF32, which rounds to 10 bits. cuDNN's RNNs and convolutions use it by default."""
    _warn_of_forced_tf32()
    backends: Any = torch.backends
    cudnn, onednn = backends.cudnn, backends.mkldnn
    operations = backends.cuda.matmul, cudnn.conv, cudnn.rnn, onednn.matmul, onednn.conv, onednn.rnn
    with ExitStack() as restore:
        for operation in operations:
            restore.callback(setattr, operation, "fp32_precision", operation.fp32_precision)
            operation.fp32_precision = "ieee"
        yield


@cache
def _warn_of_forced_tf32() -> None:
    if os.environ.get("NVIDIA_TF32_OVERRIDE", "0") != "0" and torch.cuda.is_available():
        log.warning(
            "NVIDIA_TF32_OVERRIDE is set, so the GPU may search in TF32 whatever torch asks, and "
            "captions may differ from those of float32. Unset it, or set it to 0."
        )


def fits_on(device: torch.device, size: int) -> bool:
    """Whether `size` bytes of data may stay on a device: they take at most half of a GPU's room."""
    return device.type != "cuda" or 2 * size <= torch.cuda.mem_get_info(device)[0]


def send(tensor: torch.Tensor, device: torch.device) -> torch.Tensor:
    """Copy a tensor to the device without waiting for the copy, which needs pinned memory."""
    pinned = tensor.pin_memory() if device.type == "cuda" and tensor.is_cpu else tensor
    return pinned.to(device, non_blocking=True)
