"""The test images by the values of columns: for claims on subsets, and for scores by value."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache
from typing import NamedTuple

from capstudy.data.needs import DataNeeds
from capstudy.data.settings import DataSettings
from capstudy.data.subsets import Grouping
from capstudy.errors import InputError
from capstudy.study.claims import Claim

# A column with more values than this would make a table that nobody could read.
_MOST_VALUES = 100


class Groups(NamedTuple):
    # The test images of each subset that a claim names, by the subset's key.
    subsets: dict[str, list[str]]
    # By column and value, the test images that get a score of their own.
    by_column: dict[str, dict[str, list[str]]]


def find_groups(
    wanted: Sequence[Grouping],
    claims: Mapping[str, Claim],
    test_ids: Sequence[str],
    data: DataSettings,
    needs: DataNeeds,
) -> Groups:
    """Read the `wanted` columns, and those that the claims name. Each is read once."""
    read, found = cache(lambda grouping: grouping.groups(test_ids, data, needs)), Groups({}, {})
    for grouping in wanted:
        with _naming("evaluation.by"):
            if len(groups := read(grouping)) > _MOST_VALUES:
                raise InputError(
                    f"'{grouping.column}' has {len(groups):,} values, and the limit is "
                    f"{_MOST_VALUES}; choose a column that puts the images in a few groups"
                )
            found.by_column[grouping.column] = groups
    for name, claim in claims.items():
        for subset in claim.subsets:
            with _naming(f"claims.{name}: images"):
                found.subsets[subset.key] = subset.among(groups := read(subset.grouping))
            if len(groups) <= _MOST_VALUES:
                found.by_column.setdefault(subset.column, groups)
    return found


@contextmanager
def _naming(place: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from None
