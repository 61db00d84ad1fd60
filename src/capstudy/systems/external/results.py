"""Check outside systems against a study's test images, and keep a snapshot of their captions."""

import logging
from collections.abc import Mapping, Sequence
from pathlib import Path

import pandas as pd
from pydantic import BaseModel

from capstudy.data.coco_sets import coco_set, is_karpathy_held_out
from capstudy.data.dataset import OTHER_ID
from capstudy.data.evidence import KnownImages, checked_results
from capstudy.data.id_lists import read_id_list
from capstudy.data.ids import possibly_named
from capstudy.data.readers.advice import OtherFile
from capstudy.data.readers.captions import read_captions
from capstudy.data.readers.roles import DATA, OUTSIDE
from capstudy.data.results import match_results, refuse_twins, results_of
from capstudy.data.sense import Column, check_sense
from capstudy.data.settings import DataSettings, SplitSettings
from capstudy.errors import InputError, first_few
from capstudy.store.fingerprint import fingerprint
from capstudy.store.format import Format
from capstudy.store.paths import DATA_FOLDER
from capstudy.store.pending import Pending
from capstudy.store.records import read_record
from capstudy.systems.external.settings import Outside, TrainingIds
from capstudy.text.cleaning import clean_answers, count_changes, describe_changes

log = logging.getLogger(__name__)

# captions: {image_id: caption}, for test images alone.
OUTSIDE_CAPTIONS = Format("outside-captions", 1)
_COCO_SETS = {
    "coco-train2014": {"train2014"},
    "coco-trainval2014": {"train2014", "val2014", "unknown"},
    "karpathy-train-restval": {"train2014"},
}


class ExternalResults(BaseModel, frozen=True):
    """An outside system's results, as they were when the run began."""

    fingerprint: str
    # The number of test images with a caption, and the number of results for any other image.
    images: int
    ignored: int
    complete: bool
    # The outside systems that lack some test images, but cover all of this system's images. If this
    # system lacks some, it is among them.
    peers: tuple[str, ...]
    # How many captions lost each kind of wrapping, and how many were each kind of failure.
    cleaned: dict[str, int] = {}

    def captions(self) -> dict[str, str]:
        return read_record(_snapshot(self.fingerprint), OUTSIDE_CAPTIONS)["captions"]


def check_results(
    systems: Sequence[Outside],
    images: pd.DataFrame,
    data: DataSettings,
    split: SplitSettings,
    pending: Pending,
) -> dict[str, ExternalResults]:
    test = _paths(images[images["split"] == "test"])
    found, changes = {}, {}
    for system in systems:
        try:
            _refuse_overlap(system, data, split, test, _paths(images))
            captions, changes[system.name], ignored = _test_captions(system, images, data.language)
            found[system.name] = captions, ignored
        except InputError as error:
            raise InputError(f"outside system {system.name}: {error}") from None

    partial = {name: texts.keys() for name, (texts, _) in found.items() if len(texts) < len(test)}
    checked = {}
    for name, (captions, ignored) in found.items():
        key = fingerprint(captions, changes[name]) if changes[name] else fingerprint(captions)
        for remark in describe_changes(changes[name], len(captions)):
            log.info("%s: %s", name, remark)
        pending.add_record(_snapshot(key), {"captions": captions}, OUTSIDE_CAPTIONS)
        if ignored:
            log.warning("%s: ignored results for images outside the test split (%d)", name, ignored)
        if name in partial:
            log.warning(
                "%s has %d of the %d test images, so it is only in tables/scores-on-%s",
                *(name, len(captions), len(test), name),
            )
        checked[name] = ExternalResults(
            fingerprint=key,
            images=len(captions),
            ignored=ignored,
            complete=name not in partial,
            peers=tuple(other for other, covered in partial.items() if covered >= captions.keys()),
            cleaned=changes[name],
        )
    return checked


def _snapshot(key: str) -> Path:
    return DATA_FOLDER / "outside" / f"{key}.json"


def _paths(images: pd.DataFrame) -> dict[str, str]:
    return dict(zip(images["image_id"], images["path"], strict=True))


def _test_captions(
    system: Outside, images: pd.DataFrame, language: str | None
) -> tuple[dict[str, str], dict[str, int], int]:
    """Read an outside system's captions of the test images.

    Returns the captions by the study's image ids, the counts of what was cleaned, and the number of
    results for other images.
    """
    path = Path(system.results).expanduser()
    test, known = _paths(images[images["split"] == "test"]), images.set_index("image_id")
    other_ids = {
        name.removeprefix(OTHER_ID): {
            other_id: str(image) for image, other_id in known[name].dropna().items()
        }
        for name in known.columns
        if name.startswith(OTHER_ID)
    }
    by_image = (
        {image: known["references"][image] for image in test} if "references" in known else {}
    )
    id_column = known["id_column"].iloc[0] if other_ids else ""
    data = KnownImages(set(known.index), id_column, other_ids, DATA)
    reading = read_captions(path, OUTSIDE, system.columns, other=OtherFile(data.columns))
    log.info("Read %s", reading.source)
    results = results_of(checked_results(reading, system.columns, OUTSIDE, data, by_image))
    ids = match_results(results, test)
    others = [given for given in results if given not in ids]
    refuse_twins(path, others, test)
    if len(ids) < min(2, len(test)):
        raise InputError(
            f"{path} has captions for {len(ids)} of the {len(test):,} test images, too few to "
            f"score.\nIts ids are {first_few(results, 3)}; the test split's are "
            f"{first_few(test, 3)}."
        )
    captions = dict(sorted((image, results[given]) for given, image in ids.items()))
    if system.as_is:
        return captions, {}, len(others)
    cleaned = clean_answers(list(captions.values()))
    texts = [caption.text for caption in cleaned]
    references = [by_image[image] for image in captions] if by_image else []
    column = Column(OUTSIDE, reading.samples, is_chosen=bool(system.columns.captions))
    check_sense(str(path), texts, references, column, language, "`as_is: true` in that entry")
    return dict(zip(captions, texts, strict=True)), count_changes(cleaned), len(others)


def _refuse_overlap(
    system: Outside,
    data: DataSettings,
    split: SplitSettings,
    test: Mapping[str, str],
    images: Mapping[str, str],
) -> None:
    """Raise an `InputError` if an outside system was trained on any test image.

    `test` gives the path of each test image, and `images` the path of every image.
    """
    trained_on = system.trained_on
    if isinstance(trained_on, TrainingIds):
        source = trained_on.ids
        listed = _listed(Path(source).expanduser(), images)
        seen = [image for image in test if image in listed]
    elif trained_on and trained_on in _COCO_SETS:
        source, seen = trained_on, _in_coco(trained_on, data, split, test)
    else:
        return
    if seen:
        raise InputError(
            f"it was trained on {len(seen):,} of the {len(test):,} test images ({source}): "
            f"{first_few(seen, 3)}.\nCompare it in a study whose test images it has not seen."
        )


def _listed(path: Path, images: Mapping[str, str]) -> set[str]:
    ids = read_id_list(path)
    named = possibly_named(ids, [*images, *images.values()])
    listed = {image for image, file in images.items() if image in named or file in named}
    if not listed:
        raise InputError(
            f"{path} names none of the study's images, such as {first_few(images, 2)}.\n"
            "Write its ids in that form, or set trained_on: other-data."
        )
    return listed


def _in_coco(
    trained_on: str, data: DataSettings, split: SplitSettings, test: Mapping[str, str]
) -> list[str]:
    """List the test images that are in a COCO training set, or raise if that cannot be told."""
    default = "unknown" if "coco" in data.name.casefold() else None
    sets = {image: coco_set(path) or default for image, path in test.items()}
    if seen := [image for image in test if sets[image] in _COCO_SETS[trained_on]]:
        return seen
    if trained_on == "karpathy-train-restval":
        if split.method == "karpathy" or is_karpathy_held_out(test.values()):
            return []
        if "val2014" in sets.values():
            raise InputError(
                "Karpathy's restval is three quarters of val2014, from which the test images "
                "come.\nCompare it in a study with `split: {method: karpathy}`, "
                "or list its training images with `trained_on: {ids: FILE}`."
            )
    if "unknown" in sets.values():
        raise InputError(
            f"the test images' file names do not tell whether they are in {trained_on}; "
            "list its training images with `trained_on: {ids: FILE}`"
        )
    return []
