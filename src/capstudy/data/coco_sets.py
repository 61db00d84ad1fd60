"""Which of COCO's sets an image belongs to, as far as its file name tells."""

import re
from collections.abc import Iterable

from capstudy.store.fingerprint import fingerprint

_NAME_2014 = re.compile(r"coco_([a-z]+\d{4})_(\d{12})\.\w+$", re.IGNORECASE)
_NAME_2017 = re.compile(r"(?:([^/]*)/|^)\d{12}\.\w+$")
# The fingerprints of the sorted ids of Karpathy's 5,000 validation images, and of his 5,000 test
# images.
_KARPATHY_HELD_OUT = ("6cf62a65003471af", "7fff13b1ac9d91b6")


def coco_set(path: str) -> str | None:
    """Return the COCO set that a file name points to, such as `val2014`.

    The result is `unknown` for a COCO name that does not tell its set, and None for any other name.
    """
    if match := _NAME_2014.search(path):
        return match[1].lower()
    if match := _NAME_2017.search(path):
        # val2017 was drawn from val2014, and train2017 is all the rest of both 2014 sets.
        return "val2014" if match[1] == "val2017" else "unknown"
    return None


def is_karpathy_held_out(paths: Iterable[str]) -> bool:
    """Whether these are exactly Karpathy's test images, or exactly his validation images."""
    names = [_NAME_2014.search(path) for path in paths]
    ids = sorted(int(name[2]) for name in names if name)
    return len(ids) == len(names) and fingerprint(ids) in _KARPATHY_HELD_OUT
