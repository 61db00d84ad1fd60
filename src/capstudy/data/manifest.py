"""What the graph must know of a data set before any job starts, and a snapshot for the jobs."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

import pandas as pd

from capstudy.data.dataset import Dataset, load_dataset
from capstudy.data.layouts import Layout
from capstudy.data.lengths import SHORT, fitting_length
from capstudy.data.needs import DataNeeds
from capstudy.data.scenes import scene_splits
from capstudy.data.settings import SPLITS, DataSettings, SplitSettings
from capstudy.data.splits import Splitter, limited
from capstudy.data.stored import CAPTIONS, IMAGES, PROBLEMS
from capstudy.store.cache import digests_file
from capstudy.store.fingerprint import fingerprint
from capstudy.store.paths import DATA_FOLDER, SharedPaths, portable, snapshot_table
from capstudy.store.pending import Pending
from capstudy.store.tables import write_table
from capstudy.text.language import language_of


@dataclass(frozen=True)
class DatasetManifest:
    """A data set's sizes, and fingerprints that each change only with the part that they cover."""

    root: str
    # The folder of the tables as they were when the run began. Jobs read these tables, and not the
    # user's files.
    snapshot: str
    counts: dict[str, int]
    photographs: str
    images: str
    captions: dict[str, str]
    problems: str
    # The number of test images that have a copy among the training images.
    twins: int = 0
    # The default of every `max_length`.
    max_length: int = SHORT
    has_references: bool = True
    # The splits in which every image must have a photograph.
    looked_at: tuple[str, ...] = SPLITS
    # The number of test images whose photograph is not at hand.
    unpictured: int = 0

    @property
    def size(self) -> int:
        return sum(self.counts.values())


def read_manifest(
    data: DataSettings, split: SplitSettings, needs: DataNeeds, pending: Pending
) -> tuple[DatasetManifest, pd.DataFrame]:
    """Read and check the data, and return its manifest and its `described_images`.

    If the data has no snapshot yet, the writing of the snapshot is added to `pending`.
    """
    dataset = load_dataset(data, split, digests_file(data.path or "."), needs=needs)
    images = _contents(dataset.images)
    # Two languages may give the same tokens, and still write and score them differently.
    language = language_of(data.language)
    label = {} if language.is_english else {"language": language.label}
    captions = {name: _contents(_captions_of(dataset, name).assign(**label)) for name in SPLITS}
    problems = _contents(dataset.problems)
    snapshot = DATA_FOLDER / fingerprint(images, captions, problems)
    if not (last := snapshot_table(snapshot, "images")).exists():
        pending[last] = partial(write_snapshot, dataset, snapshot)
    manifest = DatasetManifest(
        root=portable(dataset.root),
        snapshot=str(snapshot),
        counts={name: int((dataset.images["split"] == name).sum()) for name in SPLITS},
        photographs=_contents(distinct_files(dataset.images)),
        images=images,
        captions=captions,
        problems=problems,
        twins=dataset.twins,
        max_length=fitting_length(_captions_of(dataset, "train")["tokens"].str.count(" ") + 1),
        has_references=dataset.has_references,
        looked_at=needs.looked_at,
        unpictured=len(dataset.images.query("split == 'test' and digest == ''")),
    )
    return manifest, dataset.described_images()


def scenes_manifest(data: DataSettings, split: SplitSettings, revision: int) -> DatasetManifest:
    """Return the manifest of synthetic scenes from their settings alone.

    A rule draws the scenes later, and the settings determine them completely.
    """
    assert data.scenes is not None
    key = fingerprint(data.scenes.plain(), split.for_key(), revision)
    paths = SharedPaths(key)
    counts = {name: getattr(data.scenes, name) for name in SPLITS}
    if split.method == "cross-validation":
        splits = scene_images(data, split, revision)["split"]
        counts = {name: int((splits == name).sum()) for name in SPLITS}
    return DatasetManifest(
        paths.scenes, paths.scenes_snapshot, counts, key, key, dict.fromkeys(SPLITS, key), key
    )


def scene_images(data: DataSettings, split: SplitSettings, revision: int) -> pd.DataFrame:
    """Return the table of images for synthetic scenes, which need not have been drawn yet.

    A scene's digest is that of its settings, and not of its file.
    """
    assert data.scenes is not None
    labels, style = scene_splits(data.scenes), data.scenes.model_dump(exclude=set(SPLITS))
    layout = Layout(Path(), {"captions.csv": {}}, [], {}, [])
    splitter = Splitter(split, layout, labels.keys(), {}, labels, {}, allow_missing=False)
    splits = limited(splitter.assign(), split)
    rows = [
        (name, f"images/{name}", splits[name], fingerprint(name, style, revision))
        for name in sorted(splits)
    ]
    return pd.DataFrame(rows, columns=["image_id", "path", "split", "digest"])


def split_fingerprints(images: pd.DataFrame) -> dict[str, str]:
    """Return a fingerprint for each split, which covers only its images' ids and contents."""
    columns = ["image_id", "digest"]
    return {name: _contents(images.loc[images["split"] == name, columns]) for name in SPLITS}


def write_snapshot(dataset: Dataset, folder: Path) -> None:
    for name in SPLITS:
        write_table(
            snapshot_table(folder, f"captions.{name}"), _captions_of(dataset, name), CAPTIONS
        )
    write_table(snapshot_table(folder, "problems"), dataset.problems, PROBLEMS)
    # The table of images is written last, because its presence marks the snapshot as complete.
    write_table(snapshot_table(folder, "images"), dataset.images, IMAGES)


def distinct_files(images: pd.DataFrame) -> pd.DataFrame:
    """Path and digest of each file, in an order that no split or id affects."""
    at_hand = images[images["digest"] != ""]
    return at_hand[["path", "digest"]].drop_duplicates().sort_values("path", ignore_index=True)


def _captions_of(dataset: Dataset, split: str) -> pd.DataFrame:
    ids = dataset.images.loc[dataset.images["split"] == split, "image_id"]
    return dataset.captions[dataset.captions["image_id"].isin(ids)]


def _contents(table: pd.DataFrame) -> str:
    return fingerprint([table[column].tolist() for column in sorted(table.columns)])
