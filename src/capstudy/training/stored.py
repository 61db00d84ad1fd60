"""What training leaves behind. Reading it needs no torch."""

from pathlib import Path

from capstudy.store.format import Format
from capstudy.store.paths import ModelFiles

# A row an epoch: epoch, train_loss, val_loss, chosen.
HISTORY = Format("history", 1)
CHECKPOINT_FILE = "checkpoint.safetensors"


def remove_spent_checkpoints(study: Path) -> None:
    """Those whose models the graph has accepted. It deletes the outputs of a job that failed."""
    for path in study.rglob(CHECKPOINT_FILE):
        # The folder of a user's system may hold files of any name.
        if all(Path(file).exists() for file in ModelFiles.in_folder(str(path.parent))):
            path.unlink()
