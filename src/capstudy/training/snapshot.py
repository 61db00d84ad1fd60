"""A model, its best weights so far, its optimizer and torch's generators, as plain arrays."""

import torch
from torch import Tensor, nn

from capstudy.training.checkpoint import Arrays


def take_snapshot(
    model: nn.Module, best: dict[str, Tensor], optimizer: torch.optim.Optimizer
) -> Arrays:
    """Return the state of training as arrays.

    The arrays may share memory with the model and the optimizer, so save them before the next step.
    """
    on_gpu = {"cuda": torch.cuda.get_rng_state()} if torch.cuda.is_initialized() else {}
    random = {"cpu": torch.get_rng_state(), **on_gpu}
    groups = {"model": model.state_dict(), "best": best, "random": random}
    groups |= {str(index): state for index, state in optimizer.state_dict()["state"].items()}
    return {
        f"{group}/{key}": tensor.contiguous().numpy(force=True)
        for group, members in groups.items()
        for key, tensor in members.items()
    }


def restore_snapshot(
    arrays: Arrays, model: nn.Module, optimizer: torch.optim.Optimizer
) -> dict[str, Tensor]:
    """Load the model, the optimizer and the generators, and give the best weights so far."""
    groups: dict[str, dict[str, Tensor]] = {}
    for name, array in arrays.items():
        group, _, key = name.partition("/")
        groups.setdefault(group, {})[key] = torch.tensor(array)
    model.load_state_dict(groups["model"])
    state = {int(group): members for group, members in groups.items() if group.isdigit()}
    optimizer.load_state_dict(optimizer.state_dict() | {"state": state})
    torch.set_rng_state(groups["random"]["cpu"])
    if "cuda" in groups["random"] and torch.cuda.is_available():
        torch.cuda.set_rng_state(groups["random"]["cuda"])
    return groups.get("best", {})
