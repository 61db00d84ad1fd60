"""Pairs a data set's images with their photographs, and takes one look at each photograph."""

import posixpath
from collections import Counter
from collections.abc import Collection, Mapping
from pathlib import Path, PurePath

from capstudy.data import problems
from capstudy.data.catalogue import Catalogue
from capstudy.data.copies import find_copies
from capstudy.data.layouts import Layout
from capstudy.data.needs import DataNeeds
from capstudy.data.photographs import Condition, picture_digest
from capstudy.data.problems import Problem, problems_of, refuse_many
from capstudy.data.settings import DataSettings
from capstudy.data.survey import survey
from capstudy.errors import InputError, first_few
from capstudy.store.fingerprint import file_digests


def unpaired(
    catalogue: Catalogue,
    layout: Layout,
    paths: Mapping[str, str],
    required: Collection[str],
    data: DataSettings,
    needs: DataNeeds,
) -> list[Problem]:
    """Return the problems of captions with no photograph, and of photographs with no caption.

    `required` are the images that must have a photograph. Only a study that trains on the
    photographs is concerned with the rest of the data set.
    """
    is_whole = "train" in needs.looked_at
    images = catalogue.captions if is_whole else required
    missing = {image: catalogue.files.get(image, image) for image in images if image not in paths}
    copies = Counter(map(posixpath.basename, layout.image_files)) if missing else Counter()
    twice = [image for image in required if image in missing and copies[missing[image]] > 1]
    if twice:
        name = missing[min(twice)]
        places = (path for path in layout.image_files if posixpath.basename(path) == name)
        raise InputError(
            f"{layout.root}: {name} could be any of {first_few(places)}; "
            "set `photographs` under `data`, or put the folders in the caption file"
        )
    # A folder with no captioned photograph, such as COCO's test2014, is not part of the data.
    used = set(paths.values())
    folders = {path.rpartition("/")[0] for path in used} if is_whole else set()
    spare = [p for p in layout.image_files if p not in used and p.rpartition("/")[0] in folders]
    unopened = _unopened(missing, layout)
    if not data.allow_missing:
        refuse_many(
            [file for image, file in unopened.items() if image in required],
            len(required),
            f"{layout.root}: photographs were passed over for their suffix",
            "Convert them to JPEG or PNG",
        )
        refuse_many(
            [name for image, name in missing.items() if image in required],
            len(required),
            f"{layout.root}: photographs are missing",
            f"{needs.photographs.need('them')}. Add them",
        )
        refuse_many(
            spare,
            len(used) + len(spare),
            f"{layout.root}: photographs have no caption",
            "Check that the caption file is whole",
        )
    return [
        *problems_of(
            problems.MISSING_IMAGE, {image: _fate(unopened.get(image)) for image in missing}
        ),
        *problems_of(problems.NO_CAPTION, dict.fromkeys(spare, "left out")),
    ]


def _unopened(missing: Mapping[str, str], layout: Layout) -> dict[str, str]:
    """Return the file of each image that is in the folder, but in a format that is not read."""
    by_stem = {PurePath(file).stem: file for file in layout.unopened} if missing else {}
    stems = {image: PurePath(name).stem for image, name in missing.items()}
    return {image: by_stem[stem] for image, stem in stems.items() if stem in by_stem}


def _fate(unopened: str | None) -> str:
    return "captions left out" + f", as {unopened} was passed over for its suffix" * bool(unopened)


def look_at(
    files: Mapping[str, Path], digest_cache: Path | None
) -> tuple[dict[str, str], dict[str, Condition], dict[str, str]]:
    """Return each image's digest, its condition, and a label that it shares with any copies."""
    if not files:
        return {}, {}, {}
    digests, conditions, thumbnails = _surveyed(files, digest_cache)
    marked = {image: picture_digest(digests[image], conditions[image]) for image in files}
    copies = find_copies(digests, thumbnails, digest_cache and digest_cache.with_suffix(".copies"))
    return marked, conditions, copies


def digests_at_hand(files: Mapping[str, Path], digest_cache: Path | None) -> dict[str, str]:
    """Return the digests of photographs that the study can do without, except unreadable ones."""
    if not files:
        return {}
    digests, conditions, _ = _surveyed(files, digest_cache)
    return {
        image: picture_digest(digests[image], condition)
        for image, condition in conditions.items()
        if condition not in ("unreadable", "mostly missing")
    }


def _surveyed(
    files: Mapping[str, Path], digest_cache: Path | None
) -> tuple[dict[str, str], dict[str, Condition], dict[str, bytes]]:
    """Return each image's digest and condition, and the thumbnail that goes with each digest."""
    try:
        digests = dict(zip(files, file_digests(list(files.values()), digest_cache), strict=True))
    except PermissionError as error:
        raise InputError(f"cannot open {error.filename}; check its permissions") from error
    by_digest = {digests[image]: file for image, file in files.items()}
    surveyed = survey(by_digest, digest_cache and digest_cache.with_suffix(".survey.parquet"))
    by_file = surveyed["condition"].to_dict()
    conditions = {image: by_file[digest] for image, digest in digests.items()}
    return digests, conditions, surveyed["thumbnail"].to_dict()
