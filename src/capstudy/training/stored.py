"""What training leaves behind. Reading it needs no torch."""

from pathlib import Path

from capstudy.store.format import Format
from capstudy.store.paths import ModelFiles

# A row an epoch: epoch, train_loss, val_loss, chosen.
HISTORY = Format("history", 1)
# bfloat16: true or false.
PRECISION = Format("precision", 1)
CHECKPOINT_FILE = "checkpoint.safetensors"


def remove_spent_checkpoint(output: Path) -> None:
    """Remove the checkpoint of a job's output, once Snakemake has accepted that output."""
    if str(output) == ModelFiles.in_folder(str(output.parent)).weights:
        output.with_name(CHECKPOINT_FILE).unlink(missing_ok=True)
