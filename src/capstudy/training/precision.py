"""The precision of a set of results, which the first job fixes for all later jobs.

Features or answers in bfloat16 differ from those in float32, so one set must not mix the two.
"""

from pathlib import Path

import torch

from capstudy.store.atomic import StrPath
from capstudy.store.records import read_record, write_record
from capstudy.training.device import has_bfloat16
from capstudy.training.stored import PRECISION


def fixed_bfloat16(file: StrPath, device: torch.device, may_fix: bool = True) -> bool:
    """Whether to compute in bfloat16. If the file does not say yet, this job's hardware decides."""
    if not Path(file).exists():
        if not may_fix:
            return has_bfloat16(device)
        write_record(file, {"bfloat16": has_bfloat16(device)}, PRECISION, overwrite=False)
    return bool(read_record(file, PRECISION)["bfloat16"])
