"""Put images in train, val and test. No method here sees a caption or the order of the rows."""

import logging
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from capstudy.data import problems
from capstudy.data.draws import divide, draw, shuffled
from capstudy.data.folders import split_named
from capstudy.data.id_lists import read_id_list
from capstudy.data.ids import match_ids
from capstudy.data.layouts import Layout
from capstudy.data.needs import EVERYTHING, DataNeeds
from capstudy.data.problems import Problem, problems_of, refuse_many
from capstudy.data.readers.captions import read_caption_columns
from capstudy.data.settings import SPLITS, SplitSettings
from capstudy.errors import InputError, first_few

log = logging.getLogger(__name__)

# Devlin et al., section 3: 40,487 of val2014's 40,504 images. Their lists are not published.
_VAL2014, _DEVLIN_VAL, _DEVLIN_TEST = 40_504, 20_243, 20_244


@dataclass
class Splitter:
    """Splits `images`, given their file names and the data's own split and group labels."""

    settings: SplitSettings
    layout: Layout
    images: Collection[str]
    files: Mapping[str, str]
    labels: Mapping[str, str]
    groups: Mapping[str, str]
    allow_missing: bool
    needs: DataNeeds = EVERYTHING
    problems: list[Problem] = field(default_factory=list)
    # The images whose split was drawn here. The split of every other image comes from the user.
    drawn: set[str] = field(default_factory=set)
    # Whether the data or the study file says which images are for the test.
    has_own_test: bool = True

    def assign(self) -> dict[str, str]:
        """The split of each image that is used."""
        methods = {
            "auto": self._auto if self.needs.training else self._without_training,
            "official": self._official,
            "karpathy": self._karpathy,
            "devlin": self._devlin,
            "lists": self._lists,
            "seeded": self._seeded,
            "cross-validation": self._fold,
        }
        splits = methods[self.settings.method]()
        if self.settings.restval:
            return {image: "train" if s == "restval" else s for image, s in splits.items()}
        return {image: split for image, split in splits.items() if split != "restval"}

    def _auto(self) -> dict[str, str]:
        given = self._given_splits()
        present = set(given.values())
        if "train" in present and present >= {"val", "test"}:
            return given
        if "train" in present and present & {"val", "test"}:
            held_out = [image for image, split in given.items() if split in ("val", "test")]
            log.info("the data has one held-out split, so a seeded half is val and half is test")
            return given | self._draw(held_out, {"val": len(held_out) // 2, "test": len(held_out)})
        # An image with no split is drawn into one below, so it is not reported as a problem.
        self.problems = [found for found in self.problems if found.kind != problems.NO_SPLIT]
        unmarked = [image for image in self.images if image not in given]
        if not given or (not unmarked and len(present) == 1):
            log.info("the data has no split of its own, so a seeded one is drawn")
            return self._seeded()
        if not unmarked:
            raise InputError(
                f"{self.layout.root} marks its images as {' and '.join(sorted(present))}, which "
                "leaves none to train on or none to test. Mark those too, or set `method: seeded` "
                "under `split` to draw a split that ignores the marks"
            )
        log.info("the data's own splits stay, and the other images are drawn into the rest")
        lacking = {name: size for name, size in self._sizes().items() if name not in present}
        return given | self._draw(unmarked, lacking | {"train": len(unmarked)})

    def _without_training(self) -> dict[str, str]:
        """Return the splits for a study that trains nothing, and so can test on all its images.

        The test split is the data's own. If there is none, it has every image that is not marked
        for training.
        """
        given = self._given_splits()
        self.problems = [found for found in self.problems if found.kind != problems.NO_SPLIT]
        self.has_own_test = "test" in given.values()
        if not self.has_own_test:
            training = {image: split for image, split in given.items() if split == "train"}
            training = training if len(training) < len(self.images) else {}
            given = dict.fromkeys(self.images, "test") | training
        if "val" in self.needs.splits and "val" not in given.values():
            spare = [image for image in self.images if given.get(image) != "test"]
            log.info("the data has no validation split, so a seeded one is drawn")
            size = max(1, round(len(self.images) * self.settings.val_fraction))
            given |= self._draw(spare or self.images, {"val": size})
        return given

    def _draw(self, images: Collection[str], sizes: Mapping[str, int]) -> dict[str, str]:
        splits = draw(images, sizes, self.groups, self.settings.seed)
        self.drawn.update(splits)
        return splits

    def _official(self) -> dict[str, str]:
        given = self._given_splits()
        if lacking := [
            split for split in (*self.needs.splits, "test") if split not in given.values()
        ]:
            raise InputError(
                f"{self.layout.root} has no official {' or '.join(lacking)} split with captions; "
                "set `method` under `split` to auto, devlin, karpathy, lists or seeded"
            )
        return given

    def _karpathy(self) -> dict[str, str]:
        beside = [
            file
            for file in self.layout.documents
            if Path(file).match("dataset_*.json") and not Path(file).match("dataset_info*")
        ]
        name = self.settings.file or next((f for f in beside if f in self.layout.captions), None)
        if name is None and len(beside) != 1:
            raise InputError(
                f"the Karpathy split needs its JSON file; put dataset_coco.json or its like in "
                f"{self.layout.root}, or set `file` under `split`"
            )
        name = name or beside[0]
        path = self._find(name)
        columns = self.layout.captions.get(name) or read_caption_columns(path)
        if "split" not in columns:
            raise InputError(f"{path} gives no splits; set `file` under `split` to Karpathy's JSON")
        lists: dict[str, list[str]] = {}
        for image, label in dict.fromkeys(zip(columns["image_id"], columns["split"], strict=True)):
            lists.setdefault(split_named(label) or label, []).append(image)
        _check_names(lists, path)
        return self._listed({split: (path, ids) for split, ids in lists.items()})

    def _devlin(self) -> dict[str, str]:
        # In a Karpathy file, val2014 is val, test and restval together.
        given = self._given_splits()
        train = {image: split for image, split in given.items() if split == "train"}
        held_out = [image for image in given if image not in train]
        if not (train and held_out):
            raise InputError(
                f"the Devlin split divides COCO's val2014, but {self.layout.root} has no training "
                "and validation sets of its own; set `method: seeded` under `split`"
            )
        sizes = {
            "val": round(len(held_out) * _DEVLIN_VAL / _VAL2014),
            "test": round(len(held_out) * _DEVLIN_TEST / _VAL2014),
        }
        return train | self._draw(held_out, sizes)

    def _lists(self) -> dict[str, str]:
        names = {split: getattr(self.settings, split) for split in SPLITS}
        listed = self._read_lists({split: self._find(n) for split, n in names.items() if n})
        if self.settings.train or "train" not in self.needs.splits:
            return listed
        train = {image for image, split in self._given_splits().items() if split == "train"}
        rest = {i: "train" if i in train or not train else "restval" for i in self.images}
        return rest | listed

    def _seeded(self) -> dict[str, str]:
        return self._draw(self.images, self._sizes())

    def _sizes(self) -> dict[str, int]:
        """The sizes of a seeded split, in the order of drawing. Training takes all that is left."""
        count = len(self.images)
        return {
            "test": max(1, round(count * self.settings.test_fraction)),
            "val": max(1, round(count * self.settings.val_fraction)),
            "train": count,
        }

    def _fold(self) -> dict[str, str]:
        """Return the split of the fold that is tested.

        A study that pools its folds is itself planned as its first fold.
        """
        settings, tested = self.settings, self.settings.fold or 1
        folds = divide(self.images, settings.folds, self.groups, settings.seed)
        test = folds[tested - 1]
        rest = set(self.images) - set(test)
        sizes = {"val": max(1, round(len(self.images) * settings.val_fraction)), "train": len(rest)}
        # Vary the seed by fold, or most folds would validate on the same images.
        splits = draw(rest, sizes, self.groups, settings.seed + tested)
        if not all(folds) or "val" not in splits.values():
            units = len({self.groups.get(image, image) for image in self.images})
            raise InputError(
                f"split.folds: {units} images or groups are too few for {settings.folds} folds, "
                "each with its own test, validation and training images; choose fewer folds"
            )
        self.drawn.update(self.images)
        return splits | dict.fromkeys(test, "test")

    def _given_splits(self) -> dict[str, str]:
        """The split that comes with the data, in its caption files or in lists beside them."""
        if not self.labels:
            lists = self.layout.id_lists
            return self._read_lists({split: self.layout.root / lists[split] for split in lists})
        _check_names(set(self.labels.values()), self.layout.root / next(iter(self.layout.captions)))
        unlabelled = {image: "left out" for image in self.images if image not in self.labels}
        self.problems += problems_of(problems.NO_SPLIT, unlabelled)
        return dict(self.labels)

    def _read_lists(self, paths: Mapping[str, Path]) -> dict[str, str]:
        return self._listed({split: (path, read_id_list(path)) for split, path in paths.items()})

    def _listed(self, lists: Mapping[str, tuple[Path, Sequence[str]]]) -> dict[str, str]:
        splits: dict[str, str] = {}
        by_file = {file: image for image, file in self.files.items()}
        for split, (path, ids) in lists.items():
            # Match ids against the file names first, so that 7.jpg is not taken for the image with
            # id 7.
            named = match_ids((i for i in ids if i not in self.images), by_file)
            found = {given: by_file[file] for given, file in named.items()}
            found |= match_ids((i for i in ids if i not in found), self.images)
            unknown = {given: f"in {path.name}" for given in ids if given not in found}
            if not self.allow_missing and (split != "restval" or self.settings.restval):
                complaint = f"{path} lists images that have no captions"
                refuse_many(list(unknown), len(ids), complaint, "Check that it is for this data")
            self.problems += problems_of(problems.UNKNOWN_ID, unknown)
            clashes = [
                f"{image} ({splits[image]} and {split})"
                for image in found.values()
                if splits.setdefault(image, split) != split
            ]
            if clashes:
                raise InputError(
                    f"{path}: an image has two splits: {first_few(clashes)}; list each image once"
                )
        return splits

    def _find(self, name: str) -> Path:
        for path in (self.layout.root / name, Path(name).expanduser()):
            if path.exists():
                return path
        raise InputError(
            f"{name} is in neither {self.layout.root} nor the working folder; "
            "correct the path under `split`"
        )


def limited(splits: Mapping[str, str], settings: SplitSettings) -> dict[str, str]:
    """Cap each split. A smaller cap keeps a subset of what a larger one keeps."""
    kept = {}
    for split in SPLITS:
        images = [image for image in splits if splits[image] == split]
        if limit := settings.limit_of(split):
            images = shuffled(images, settings.seed, "limit")[:limit]
        kept.update(dict.fromkeys(images, split))
    return kept


def _check_names(labels: Collection[str], path: Path) -> None:
    if unknown := sorted(set(labels) - {*SPLITS, "restval"}):
        raise InputError(
            f"{path}: unknown split {first_few(map(repr, unknown))}; write train, val or test, "
            "or set `method: seeded` under `split`"
        )
