"""The file from which training goes on where it stopped. Using it needs no torch."""

import json
import logging
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from numpy.typing import NDArray
from safetensors.numpy import load_file, save_file

from capstudy.store.arrays import read_tensors, write_tensors
from capstudy.store.atomic import StrPath
from capstudy.store.damage import read_cache
from capstudy.store.fingerprint import job_identity
from capstudy.store.format import Format
from capstudy.training.stored import CHECKPOINT_FILE

log = logging.getLogger(__name__)
CHECKPOINT = Format("checkpoint", 1)
Arrays = Mapping[str, NDArray[Any]]


@dataclass
class Position:
    step: int = 0
    # The sum of this epoch's training losses so far.
    running_loss: float = 0.0
    history: list[dict[str, float]] = field(default_factory=list)
    # The state of a NumPy generator that outlives an epoch.
    generator: Mapping[str, Any] | None = None


@dataclass(frozen=True)
class Checkpoint:
    """A file, and the fingerprint of the settings and data that may resume from it."""

    path: Path
    identity: str
    # The time between saves.
    seconds: float

    def save(self, position: Position, arrays: Arrays) -> None:
        notes = {"identity": self.identity, "position": json.dumps(asdict(position))}
        write_tensors(
            self.path, dict(arrays), CHECKPOINT.stamp | notes, save_file, with_checksum=True
        )

    def load(self) -> tuple[Position, Arrays] | None:
        """Return the saved position and arrays, or None if there is nothing to resume."""
        if not (found := read_cache(self.path, lambda path: read_tensors(path, load_file))):
            return None
        arrays, notes = found
        if notes.get("identity") != self.identity:
            log.info("The checkpoint is from other settings or data; starting afresh.")
            return None
        CHECKPOINT.check(self.path, notes)
        position = Position(**json.loads(notes["position"]))
        log.info("Resuming after step %d.", position.step)
        return position, arrays


def checkpoint_of(
    weights: StrPath, inputs: Iterable[StrPath], settings: Iterable[object], seconds: float
) -> Checkpoint:
    """Return the checkpoint of the job that makes `weights`.

    The checkpoint is not a rule's output, because Snakemake deletes outputs when a job is stopped.
    The checkpoint also outlives the job, because a scheduler may count a job as failed after all
    its work is done.
    """
    identity = job_identity(inputs, settings)
    return Checkpoint(Path(weights).with_name(CHECKPOINT_FILE), identity, seconds)
