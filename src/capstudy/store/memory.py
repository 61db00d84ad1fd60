"""The process's memory: its peak, an allocator tuned for large arrays, and a quick exit."""

import atexit
import ctypes
import gc
import re
import sys
from pathlib import Path

_TRIM_THRESHOLD, _MMAP_THRESHOLD = -1, -3


def peak_mb() -> float:
    """Return the process's peak memory in MB, including mapped files, or NaN if not on Linux.

    `ru_maxrss` is not used, because it would include the parent process's peak.
    """
    status = Path("/proc/self/status")
    found = re.search(rb"VmHWM:\s*(\d+)", status.read_bytes()) if status.exists() else None
    return int(found[1]) * 1024 / 1e6 if found else float("nan")


def keep_freed_memory() -> None:
    """Tell glibc to keep freed memory for reuse.

    By default glibc returns each large array to the system, and the next array pays to fault the
    pages in again.
    """
    if sys.platform == "linux" and (mallopt := getattr(ctypes.CDLL(None), "mallopt", None)):
        mallopt(_TRIM_THRESHOLD, 2**30)
        mallopt(_MMAP_THRESHOLD, 2**27)


def skip_collection_at_exit() -> None:
    """Spare the second that Python would spend at its exit collecting torch's and numba's objects.

    Triton, which torch may import, prints a page of warnings unless its objects are collected.
    """
    atexit.register(lambda: gc.unfreeze() if "triton" in sys.modules else gc.freeze())
