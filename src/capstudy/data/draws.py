"""Seeded draws of images that depend on their ids alone: not on order, platform or version."""

import hashlib
from collections.abc import Iterable, Mapping


def shuffled(items: Iterable[str], seed: int, purpose: str) -> list[str]:
    """Order by a hash. Draws for different purposes are independent."""
    return sorted(
        items, key=lambda item: hashlib.sha256(f"{purpose}/{seed}/{item}".encode()).digest()
    )


def draw(
    images: Iterable[str], sizes: Mapping[str, int], groups: Mapping[str, str], seed: int
) -> dict[str, str]:
    """Give whole groups to each split in turn until it has its size. The rest get no split."""
    members: dict[str, list[str]] = {}
    for image in images:
        key = f"group/{groups[image]}" if image in groups else f"image/{image}"
        members.setdefault(key, []).append(image)
    waiting = shuffled(members, seed, "split")[::-1]
    splits = {}
    for position, (split, size) in enumerate(sizes.items(), 1):
        count, later_splits = 0, len(sizes) - position
        while count < size and len(waiting) > later_splits:
            group = members[waiting.pop()]
            splits.update(dict.fromkeys(group, split))
            count += len(group)
    return splits
