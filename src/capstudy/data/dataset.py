"""A study's images, captions and split, read from the user's folder and checked."""

import posixpath
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from capstudy.data import problems
from capstudy.data.catalogue import Catalogue, build_catalogue, locate_images
from capstudy.data.copies import find_copies, keep_together
from capstudy.data.layouts import Layout, find_layout
from capstudy.data.photographs import Condition, picture_digest
from capstudy.data.problems import Problem, problems_of, refuse_many, warn_of
from capstudy.data.readers.captions import is_blank
from capstudy.data.readers.reading import OtherIds
from capstudy.data.sense import check_sense
from capstudy.data.settings import SPLITS, DataSettings, SplitSettings
from capstudy.data.splits import Splitter, limited
from capstudy.data.survey import survey
from capstudy.errors import InputError, first_few
from capstudy.store.fingerprint import file_digests
from capstudy.store.paths import DATA_FOLDER
from capstudy.text.language import Language, language_of

OTHER_ID = "other id: "


@dataclass(frozen=True, eq=False)
class Dataset:
    """A study's checked data. Every image has a photograph, a split and at least one caption.

    images: image_id, path (from `root`), split, digest; sorted by image_id.
    captions: image_id, caption, tokens; in the images' order, then the file's.
    problems: kind, item, detail.
    """

    root: Path
    images: pd.DataFrame
    captions: pd.DataFrame
    problems: pd.DataFrame
    id_column: str
    other_ids: OtherIds
    # The number of test images that have a copy among the training images.
    twins: int

    def described_images(self) -> pd.DataFrame:
        """Return `images` with the test images' `references` and the other ids as extra columns.

        Results from outside the study are checked against these columns.
        """
        test = self.images.loc[self.images["split"] == "test", "image_id"]
        captions = self.captions[self.captions["image_id"].isin(test)]
        columns = {"references": captions.groupby("image_id")["caption"].agg(list).to_dict()}
        for name, images in self.other_ids.items():
            columns[OTHER_ID + name] = {image: value for value, image in images.items()}
        ids = self.images["image_id"]
        described = {name: ids.map(by_image) for name, by_image in columns.items()}
        return self.images.assign(**described, id_column=self.id_column)


def load_dataset(
    data: DataSettings,
    split: SplitSettings,
    digest_cache: Path | None = None,
    unpacked: Path = DATA_FOLDER / "unpacked",
) -> Dataset:
    layout = find_layout(data, unpacked)
    catalogue = build_catalogue(layout)
    splitter = Splitter(
        split,
        layout,
        images=catalogue.captions.keys(),
        files=catalogue.files,
        labels=catalogue.splits,
        groups=catalogue.groups,
        allow_missing=data.allow_missing,
    )
    # Images are dropped only after the split, so that no caption's text can move another image.
    splits = splitter.assign()
    paths = locate_images(catalogue, layout)
    found = splitter.problems + _unpaired(catalogue, layout, paths, splits, data.allow_missing)
    splits = {image: splits[image] for image in splits if image in paths}
    # Inspect every image that was drawn, so that a limit on one split cannot change another split.
    drawn = {image: splits[image] for image in splitter.drawn & splits.keys()}
    # If the user has held images out and we only halve them into val and test, none of them may
    # follow a copy into training.
    marked = {image: splits[image] for image in splits.keys() - drawn.keys()}
    marked = marked if "train" in drawn.values() else {}
    wanted = sorted({*drawn, *marked, *limited(splits, split)})
    seen = {image: layout.image_root / paths[image] for image in wanted}
    digests, conditions, copies = _look_at(seen, digest_cache)
    # Synthetic scenes are split before they are painted, and two similar scenes are not copies.
    copies = {} if data.scenes else copies
    splits |= keep_together(drawn, marked, copies, catalogue.groups, split.seed)
    splits = limited(splits, split)

    texts = {image: catalogue.captions[image] for image in sorted(splits)}
    written = [text for image_texts in texts.values() for text in image_texts]
    check_sense(str(layout.root), written, language=data.language)
    captions, dropped = _tokenized(texts, language_of(data.language))
    ids = list(dict.fromkeys(image for image, _, _ in captions))
    _refuse_empty_splits((splits[image] for image in ids), layout.root)
    used = {image: splits[image] for image in ids}
    damaged = (paths[image] for image in ids if conditions[image] == "damaged")
    found += dropped
    found += problems_of(problems.DAMAGED, dict.fromkeys(damaged, "decoded as far as it goes"))
    found += _across_splits(problems.SHARED_IMAGE, copies, used)
    found += _across_splits(problems.SHARED_GROUP, catalogue.groups, splits)
    warn_of(found)
    images = [(image, paths[image], splits[image], digests[image]) for image in ids]
    trained_on = {copies[image] for image in copies.keys() & ids if splits[image] == "train"}
    return Dataset(
        layout.image_root,
        pd.DataFrame(images, columns=["image_id", "path", "split", "digest"]),
        pd.DataFrame(captions, columns=["image_id", "caption", "tokens"]),
        pd.DataFrame(found, columns=Problem._fields, dtype=str),
        layout.id_column,
        layout.other_ids,
        sum(splits[image] == "test" and copies.get(image) in trained_on for image in ids),
    )


def _unpaired(
    catalogue: Catalogue,
    layout: Layout,
    paths: Mapping[str, str],
    splits: Mapping[str, str],
    allow_missing: bool,
) -> list[Problem]:
    """Return the problems of captions with no photograph, and of photographs with no caption."""
    missing = {i: catalogue.files.get(i, i) for i in catalogue.captions if i not in paths}
    copies = Counter(map(posixpath.basename, layout.image_files)) if missing else Counter()
    twice = [image for image in splits if image in missing and copies[missing[image]] > 1]
    if twice:
        name = missing[min(twice)]
        places = (path for path in layout.image_files if posixpath.basename(path) == name)
        raise InputError(
            f"{layout.root}: {name} could be any of {first_few(places)}; "
            "set `photographs` under `data`, or put the folders in the caption file"
        )
    # A folder with no captioned photograph, such as COCO's test2014, is not part of the data.
    used = set(paths.values())
    folders = {path.rpartition("/")[0] for path in used}
    spare = [p for p in layout.image_files if p not in used and p.rpartition("/")[0] in folders]
    if not allow_missing:
        refuse_many(
            [name for image, name in missing.items() if image in splits],
            len(splits),
            f"{layout.root}: photographs are missing",
            "Add them",
        )
        refuse_many(
            spare,
            len(used) + len(spare),
            f"{layout.root}: photographs have no caption",
            "Check that the caption file is whole",
        )
    return [
        *problems_of(problems.MISSING_IMAGE, dict.fromkeys(missing, "captions left out")),
        *problems_of(problems.NO_CAPTION, dict.fromkeys(spare, "left out")),
    ]


def _tokenized(
    captions: Mapping[str, list[str]], language: Language
) -> tuple[list[tuple[str, str, str]], list[Problem]]:
    """Return rows of image, caption and tokens, and the problems of captions with no word.

    Captions with no word are left out of the rows.
    """
    tokens = iter(language.tokenize_all([text for texts in captions.values() for text in texts]))
    rows: list[tuple[str, str, str]] = []
    dropped, wordless = [], {}
    for image, texts in captions.items():
        before = len(rows)
        for text, words in zip(texts, tokens, strict=False):
            if words and not is_blank(text):
                rows.append((image, text, words))
            else:
                dropped.append(Problem(problems.EMPTY_CAPTION, image, f"dropped {text!r}"))
        if len(rows) == before:
            wordless[image] = "left out"
    return rows, dropped + problems_of(problems.ONLY_EMPTY_CAPTIONS, wordless)


def _look_at(
    files: Mapping[str, Path], digest_cache: Path | None
) -> tuple[dict[str, str], dict[str, Condition], dict[str, str]]:
    """Return each image's digest, its condition, and a label that it shares with any copies."""
    try:
        digests = dict(zip(files, file_digests(list(files.values()), digest_cache), strict=True))
    except PermissionError as error:
        raise InputError(f"cannot open {error.filename}; check its permissions") from error
    by_digest = {digests[image]: file for image, file in files.items()}
    surveyed = survey(by_digest, digest_cache and digest_cache.with_suffix(".survey.parquet"))
    by_file = surveyed["condition"].to_dict()
    conditions = {image: by_file[digest] for image, digest in digests.items()}
    marked = {image: picture_digest(digests[image], conditions[image]) for image in files}
    thumbnails = surveyed["thumbnail"].to_dict()
    copies = find_copies(digests, thumbnails, digest_cache and digest_cache.with_suffix(".copies"))
    return marked, conditions, copies


def _across_splits(kind: str, keys: Mapping[str, str], splits: Mapping[str, str]) -> list[Problem]:
    """Return a problem for each set of images that share a key but not a split."""
    members: dict[str, list[str]] = {}
    for image in sorted(keys.keys() & splits.keys()):
        members.setdefault(keys[image], []).append(image)
    details = {
        first: f"in {splits[first]}, with " + ", ".join(f"{i} in {splits[i]}" for i in others)
        for first, *others in members.values()
        if any(splits[image] != splits[first] for image in others)
    }
    return problems_of(kind, details)


def _refuse_empty_splits(splits: Iterable[str], root: Path) -> None:
    counts = Counter(splits)
    if empty := [split for split in SPLITS if not counts[split]]:
        sizes = ", ".join(f"{split} {counts[split]}" for split in SPLITS)
        raise InputError(
            f"{root}: no image with a photograph and a caption is in {' or '.join(empty)} "
            f"({sizes}); add images, or change `split`"
        )
