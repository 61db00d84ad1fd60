"""Seeded draws of images that depend on their ids alone: not on order, platform or version."""

import hashlib
from collections.abc import Iterable, Mapping


def shuffled(items: Iterable[str], seed: int, purpose: str) -> list[str]:
    """Return the items in the order of a seeded hash. Each purpose gets an independent order."""
    return sorted(
        items, key=lambda item: hashlib.sha256(f"{purpose}/{seed}/{item}".encode()).digest()
    )


def draw(
    images: Iterable[str], sizes: Mapping[str, int], groups: Mapping[str, str], seed: int
) -> dict[str, str]:
    """Give whole groups to each split in turn until it has its size. The rest get no split."""
    waiting = _shuffled_groups(images, groups, seed)[::-1]
    splits = {}
    for position, (split, size) in enumerate(sizes.items(), 1):
        count, later_splits = 0, len(sizes) - position
        while count < size and len(waiting) > later_splits:
            group = waiting.pop()
            splits.update(dict.fromkeys(group, split))
            count += len(group)
    return splits


def divide(
    images: Iterable[str], count: int, groups: Mapping[str, str], seed: int
) -> list[list[str]]:
    """Make folds of about equal size: each group, the largest first, joins the smallest fold."""
    folds: list[list[str]] = [[] for _ in range(count)]
    for group in sorted(_shuffled_groups(images, groups, seed), key=len, reverse=True):
        min(folds, key=len).extend(group)
    return folds


def _shuffled_groups(
    images: Iterable[str], groups: Mapping[str, str], seed: int
) -> list[list[str]]:
    members: dict[str, list[str]] = {}
    for image in images:
        key = f"group/{groups[image]}" if image in groups else f"image/{image}"
        members.setdefault(key, []).append(image)
    return [members[key] for key in shuffled(members, seed, "split")]
