"""A system's ratings as a study stores them, so that scoring needs neither model nor network."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, Self

from capstudy.data.image import Image
from capstudy.metrics.judge.rating import Rating
from capstudy.store.atomic import StrPath
from capstudy.store.format import Format
from capstudy.store.records import read_record, write_record

# The fields of `StoredRatings`, and judged_by, which is always "model".
RATINGS = Format("judge-ratings", 1)


class StoredRatings(NamedTuple):
    signature: Mapping[str, str]
    by_image: Mapping[str, Rating]

    @classmethod
    def load(cls, path: StrPath) -> Self:
        record = read_record(path, RATINGS)
        ratings = {image: Rating(**fields) for image, fields in record["by_image"].items()}
        return cls(record["signature"], ratings)

    def save(self, path: StrPath) -> None:
        ratings = {image: rating._asdict() for image, rating in self.by_image.items()}
        record = {"judged_by": "model", "signature": dict(self.signature), "by_image": ratings}
        write_record(path, record, RATINGS)

    def of(self, captions: Sequence[str], images: Sequence[Image]) -> list[Rating]:
        return [self.by_image[image.id] for image in images]
