"""A study's images, captions and split, read from the user's folder and checked."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from capstudy.data import problems
from capstudy.data.caption_files import passed_over
from capstudy.data.catalogue import Catalogue, build_catalogue, locate_images
from capstudy.data.copies import keep_together
from capstudy.data.covered import covered_images, images_of_results, shared_images
from capstudy.data.layouts import Layout, find_layout
from capstudy.data.needs import EVERYTHING, DataNeeds, LackError, Users, refuse_lacks
from capstudy.data.pairing import digests_at_hand, look_at, unpaired
from capstudy.data.problems import Problem, problems_of, warn_of
from capstudy.data.readers.captions import is_blank
from capstudy.data.readers.reading import OtherIds
from capstudy.data.sense import check_sense
from capstudy.data.settings import SPLITS, DataSettings, SplitSettings
from capstudy.data.splits import Splitter, limited
from capstudy.store.paths import DATA_FOLDER, portable
from capstudy.text.language import language_of

OTHER_ID = "other id: "
_SPLIT_NAMES = {"train": "a training split", "val": "a validation split"}


@dataclass(frozen=True, eq=False)
class Dataset:
    """A study's checked data.

    images: image_id, path (from `root`), split, digest; sorted by image_id. An image whose
        photograph is not at hand has the file name that the data gives it, and an empty digest.
    captions: image_id, caption, tokens; in the images' order, then the file's. If the data has no
        references, each image has one empty caption.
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
    # The path of each image that is in the data, but in none of the study's splits.
    unused: Mapping[str, str]

    @property
    def has_references(self) -> bool:
        return bool(self.captions["tokens"].any())

    def described_images(self) -> pd.DataFrame:
        """Return every image of the data, with the test images' `references` and the other ids.

        Results from outside the study are checked against this table. An unused image has an empty
        split.
        """
        test = self.images.loc[self.images["split"] == "test", "image_id"]
        captions = self.captions[self.captions["image_id"].isin(test)]
        columns = {}
        if self.has_references:
            columns["references"] = captions.groupby("image_id")["caption"].agg(list).to_dict()
        for name, images in self.other_ids.items():
            columns[OTHER_ID + name] = {image: value for value, image in images.items()}
        rows = [(image, path, "", "") for image, path in self.unused.items()]
        unused = [pd.DataFrame(rows, columns=self.images.columns)] if rows else []
        every = pd.concat([self.images, *unused], ignore_index=True)
        described = {name: every["image_id"].map(by_image) for name, by_image in columns.items()}
        return every.assign(**described, id_column=self.id_column)


def load_dataset(
    data: DataSettings,
    split: SplitSettings,
    digest_cache: Path | None = None,
    unpacked: Path = DATA_FOLDER / "unpacked",
    needs: DataNeeds = EVERYTHING,
) -> Dataset:
    layout = find_layout(data, unpacked, needs)
    refuse_lacks(_lacks(layout, data, needs))
    has_references = bool(layout.captions)
    layout = layout if has_references else _without_references(layout, needs)
    catalogue = build_catalogue(layout)
    paths = locate_images(catalogue, layout)
    names = {image: catalogue.files.get(image, image) for image in catalogue.captions} | paths
    splitter = Splitter(
        split,
        layout,
        images=catalogue.captions.keys(),
        files=catalogue.files,
        labels=catalogue.splits,
        groups=catalogue.groups,
        allow_missing=data.allow_missing,
        needs=needs,
    )
    # Images are dropped only after the split, so that no caption's text can move another image.
    splits = _needed_splits(splitter, names)
    required = {image for image in splits if splits[image] in needs.looked_at}
    found = splitter.problems + unpaired(catalogue, layout, paths, required, data, needs)
    splits = {image: splits[image] for image in splits if image in paths or image not in required}
    required &= splits.keys()
    # Inspect every image that was drawn, so that a limit on one split cannot change another split.
    drawn = {image: splits[image] for image in splitter.drawn & required}
    # If the user has held images out and we only halve them into val and test, none of them may
    # follow a copy into training.
    marked = {image: splits[image] for image in required - drawn.keys()}
    marked = marked if "train" in drawn.values() else {}
    wanted = sorted({*drawn, *marked, *limited(splits, split)} & required)
    files = {image: layout.image_root / path for image, path in paths.items()}
    digests, conditions, copies = look_at({image: files[image] for image in wanted}, digest_cache)
    # Synthetic scenes are split before they are painted, and two similar scenes are not copies.
    copies = {} if data.scenes else copies
    splits |= keep_together(drawn, marked, copies, catalogue.groups, split.seed)
    splits = limited(splits, split)
    shown = (
        image for image in splits.keys() & (paths.keys() - required) if splits[image] == "test"
    )
    digests |= digests_at_hand({image: files[image] for image in sorted(shown)}, digest_cache)

    if has_references:
        captions, dropped = _tokenized(catalogue, sorted(splits), layout.root, data.language)
    else:
        captions, dropped = [(image, "", "") for image in sorted(splits)], []
    ids = list(dict.fromkeys(image for image, _, _ in captions))
    _refuse_empty_splits((splits[image] for image in ids), layout.root, needs)
    used = {image: splits[image] for image in ids}
    damaged = (paths[image] for image in ids if conditions.get(image) == "damaged")
    found += dropped
    found += problems_of(problems.DAMAGED, dict.fromkeys(damaged, "decoded as far as it goes"))
    found += _across_splits(problems.SHARED_IMAGE, copies, used)
    found += _across_splits(problems.SHARED_GROUP, catalogue.groups, splits)
    warn_of(found)
    images = [(image, names[image], splits[image], digests.get(image, "")) for image in ids]
    trained_on = {copies[image] for image in copies.keys() & ids if splits[image] == "train"}
    return Dataset(
        layout.image_root,
        pd.DataFrame(images, columns=["image_id", "path", "split", "digest"]),
        pd.DataFrame(captions, columns=["image_id", "caption", "tokens"]),
        pd.DataFrame(found, columns=Problem._fields, dtype=str),
        layout.id_column,
        layout.other_ids,
        sum(splits[image] == "test" and copies.get(image) in trained_on for image in ids),
        {image: name for image, name in names.items() if image not in used},
    )


def _lacks(layout: Layout, data: DataSettings, needs: DataNeeds) -> list[str]:
    """Say what the study needs, if the data has no references or no photographs at all."""
    lacks, folder = [], portable(layout.root / Path(data.photographs or "").expanduser())
    if needs.references and not layout.captions:
        where = f"{layout.root} holds no caption file{passed_over(layout.unopened)}"
        where = where if data.path else "`data` has no `path`"
        lacks.append(
            f"{needs.references.need('references')}, but {where}. Give a table of image and "
            "caption as `path` or `captions` under `data`."
        )
    if (users := Users([*needs.photographs, *needs.rounds])) and not layout.image_files:
        remedy = "Convert them to JPEG or PNG, unpack" if layout.unopened else "Unpack"
        lacks.append(
            f"{users.need('photographs')}, but the folder '{folder}' holds no photographs"
            f"{passed_over(layout.unopened)}. {remedy} them there, or set `photographs` under "
            "`data`."
        )
    return lacks


def _without_references(layout: Layout, needs: DataNeeds) -> Layout:
    """Give an empty caption to each image that the results files name, or else each photograph."""
    images = images_of_results(needs.results) or list(layout.image_files)
    return replace(layout, captions={".": {"image_id": images, "caption": [""] * len(images)}})


def _needed_splits(splitter: Splitter, names: Mapping[str, str]) -> dict[str, str]:
    """Split the images, and leave out those that the study has no use for.

    If nothing is trained, the test images may be narrowed to those that the results files cover.
    """
    splits, needs = splitter.assign(), splitter.needs
    kept = {"test", *needs.splits, *["train"] * needs.likes_training_captions}
    splits = {image: split for image, split in splits.items() if split in kept}
    if needs.training or not needs.results or (splitter.has_own_test and needs.writes_captions):
        return splits
    test = {image: names[image] for image, split in splits.items() if split == "test"}
    covered = covered_images(needs.results, splitter.layout, test) if test else []
    if not covered or (splitter.has_own_test and len(covered[0]) == len(test)):
        return splits
    shared, left_out = shared_images(covered)
    splitter.problems += left_out
    if splitter.has_own_test:
        uncovered = dict.fromkeys(test.keys() - covered[0], "left out")
        splitter.problems += problems_of(problems.NOT_SHARED, uncovered)
    return {image: split for image, split in splits.items() if split != "test" or image in shared}


def _tokenized(
    catalogue: Catalogue, images: Collection[str], root: Path, code: str | None
) -> tuple[list[tuple[str, str, str]], list[Problem]]:
    """Return rows of image, caption and tokens, and the problems of captions with no word.

    Captions with no word are left out of the rows.
    """
    written = [text for image in images for text in catalogue.captions[image]]
    check_sense(str(root), written, language=code)
    tokens = iter(language_of(code).tokenize_all(written))
    rows: list[tuple[str, str, str]] = []
    dropped, wordless = [], {}
    for image in images:
        before = len(rows)
        for text, words in zip(catalogue.captions[image], tokens, strict=False):
            if words and not is_blank(text):
                rows.append((image, text, words))
            else:
                dropped.append(Problem(problems.EMPTY_CAPTION, image, f"dropped {text!r}"))
        if len(rows) == before:
            wordless[image] = "left out"
    return rows, dropped + problems_of(problems.ONLY_EMPTY_CAPTIONS, wordless)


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


def _refuse_empty_splits(splits: Iterable[str], root: Path, needs: DataNeeds) -> None:
    counts = Counter(splits)
    if empty := [split for split in (*needs.splits, "test") if not counts[split]]:
        sizes = ", ".join(f"{split} {counts[split]}" for split in SPLITS)
        why = (f"{needs.splits[s].need(_SPLIT_NAMES[s])}. " for s in empty if s in needs.splits)
        raise LackError(
            f"{''.join(why)}{root}: no usable image is in {' or '.join(empty)} ({sizes}); "
            "add images, or change `split`"
        )
