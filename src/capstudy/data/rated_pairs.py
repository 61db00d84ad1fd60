"""People's ratings of captions: Flickr8k's two sets (Hodosh et al. 2013), or a user's own.

Flickr8k's ratings are prepared as in Hessel et al. (2021), whose protocol later papers follow.
"""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from capstudy.data.ids import match_ids
from capstudy.data.ratings import CROWDFLOWER_RATINGS, EXPERT_RATINGS
from capstudy.data.readers.captions import read_caption_columns
from capstudy.data.readers.decoding import clean_text, decode, read_bytes
from capstudy.data.readers.rows import read_rows
from capstudy.errors import InputError
from capstudy.store.atomic import StrPath

_GAP = r"[\s,;|]+"
_PAIR = rf"([^\s,;|]+){_GAP}([^\s,;|]+)#(\d{{1,9}})"
_EXPERT = re.compile(rf"{_PAIR}((?:{_GAP}[1-4])+)[\s,;|]*")
# The share of yes is rounded in the file, so it is taken from the two counts that follow it.
_CROWDFLOWER = re.compile(rf"{_PAIR}{_GAP}[01](?:[.,]\d+)?((?:{_GAP}\d{{1,9}}){{2}})[\s,;|]*")


class RatedPair(NamedTuple):
    """A caption, the image with which it was shown, and its ratings. Higher is better."""

    image: str
    caption: str
    references: Sequence[str]
    ratings: Sequence[float]


class RatedPairs(NamedTuple):
    pairs: Sequence[RatedPair]
    # Which of Kendall's taus is reported.
    variant: Literal["b", "c"] = "c"
    left_out: int = 0


def read_expert(ratings: StrPath, captions: StrPath) -> RatedPairs:
    """Read Flickr8k's expert ratings, without averaging the three ratings of a pair.

    A pair is left out if its caption is one of the image's references.
    """
    expected = f"ratings from 1 to 4, as in Flickr8k's {EXPERT_RATINGS}"
    pairs = list(_flickr8k(Path(ratings), captions, _EXPERT, expected))
    kept = [pair for pair in pairs if pair.caption not in pair.references]
    return RatedPairs(kept, "c", len(pairs) - len(kept))


def read_crowdflower(ratings: StrPath, captions: StrPath) -> RatedPairs:
    """Read Flickr8k's CrowdFlower ratings, in which a pair's rating is its share of yes votes.

    A rated caption is removed from its image's references.
    """
    expected = f"the share of yes and the counts of yes and no, as in {CROWDFLOWER_RATINGS}"
    pairs = [
        pair._replace(ratings=[pair.ratings[0] / sum(pair.ratings)])
        for pair in _flickr8k(Path(ratings), captions, _CROWDFLOWER, expected)
        if sum(pair.ratings)
    ]
    return _without_rated_references(pairs, "b")


def read_own_ratings(path: StrPath, references: Mapping[str, Sequence[str]]) -> RatedPairs:
    """Read a user's table of image_id, caption and rating, which has a row for each rating."""
    table = read_rows(path, ["image_id", "caption", "rating"])
    images, captions, marks = map(table.texts, ("image_id", "caption", "rating"))
    ids, ratings = match_ids(images, references), dict[tuple[str, str], list[float]]()
    for row, (image, caption, mark) in enumerate(zip(images, captions, marks, strict=True)):
        if image not in ids:
            raise InputError(f"{table.place(row)}: the data set has no image '{image}'.")
        if not caption:
            raise InputError(f"{table.place(row)}: the caption is empty; fill it in.")
        try:
            rating = float(mark.replace(",", "."))
        except ValueError:
            rating = math.nan
        if not math.isfinite(rating):
            raise InputError(f"{table.place(row)}: the rating must be a number, not '{mark:.40}'.")
        ratings.setdefault((ids[image], clean_text(caption)), []).append(rating)
    if len({rating for pair_ratings in ratings.values() for rating in pair_ratings}) < 2:
        raise InputError(f"{path} needs at least two ratings that differ.")
    pairs = [
        RatedPair(*pair, references[pair[0]], pair_ratings)
        for pair, pair_ratings in ratings.items()
    ]
    return _without_rated_references(pairs, "c")


def _without_rated_references(pairs: Sequence[RatedPair], variant: Literal["b", "c"]) -> RatedPairs:
    """Remove every rated caption from its image's references, and drop the pairs left with none.

    Then no caption is scored against itself, and all of an image's captions get the same
    references.
    """
    rated = {(pair.image, pair.caption) for pair in pairs}
    thinned = (
        pair._replace(
            references=[
                reference for reference in pair.references if (pair.image, reference) not in rated
            ]
        )
        for pair in pairs
    )
    if not (kept := [pair for pair in thinned if pair.references]):
        raise InputError("Every reference of the rated images is itself rated, so none is left.")
    return RatedPairs(kept, variant, len(pairs) - len(kept))


def _flickr8k(
    path: Path, captions: StrPath, pattern: re.Pattern[str], expected: str
) -> Iterator[RatedPair]:
    """Yield a rated pair for each line of one of Flickr8k's files of ratings.

    A line holds an image, a caption's name and numbers. The name `image#n` stands for caption n of
    that image, counted from 0.
    """
    found = read_caption_columns(captions)
    references: dict[str, list[str]] = {}
    for image, caption in zip(found["image_id"], found["caption"], strict=True):
        references.setdefault(image, []).append(caption)

    rows = {}
    for number, line in enumerate(decode(read_bytes(path), path).split("\n"), 1):
        if match := pattern.fullmatch(line.replace('"', "").strip()):
            rows[number] = match.groups()
        elif line.strip(' \t,;|"'):
            raise InputError(
                f"{path}, line {number}: expected an image, a caption as image#0, and {expected}"
            )
    if not rows:
        raise InputError(f"{path} holds no ratings; check that it was written in full")
    ids = match_ids((image for row in rows.values() for image in row[:2]), references)
    for number, (image, owner, index, marks) in rows.items():
        if not (image in ids and owner in ids and int(index) < len(references[ids[owner]])):
            raise InputError(f"{path}, line {number}: {captions} lacks {image} or {owner}#{index}")
        caption, numbers = references[ids[owner]][int(index)], re.findall(r"\d+", marks)
        yield RatedPair(ids[image], caption, references[ids[image]], list(map(int, numbers)))
