"""Finding Flickr8k's files of ratings in a data set's folder."""

from dataclasses import dataclass
from pathlib import Path

from capstudy.store.fingerprint import file_digest, fingerprint

EXPERT_RATINGS, CROWDFLOWER_RATINGS = "ExpertAnnotations.txt", "CrowdFlowerAnnotations.txt"
_CAPTION_FILES = ("Flickr8k.token.txt", "captions.txt")


@dataclass(frozen=True)
class RatingFiles:
    """A file of ratings, and the caption file beside it.

    The ratings name each caption by its place in that caption file.
    """

    ratings: str
    captions: str
    fingerprint: str


def find_ratings(root: str, name: str = EXPERT_RATINGS) -> RatingFiles | None:
    for depth in ("", "*/", "*/*/"):
        for ratings in sorted(Path(root).glob(depth + name)):
            for captions in filter(Path.is_file, map(ratings.with_name, _CAPTION_FILES)):
                digest = fingerprint(file_digest(ratings), file_digest(captions))
                return RatingFiles(str(ratings), str(captions), digest)
    return None
