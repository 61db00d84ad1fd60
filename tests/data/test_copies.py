"""Copies of a photograph stay in one part of a split that we draw, and are counted in any other."""

import itertools
import shutil

import numpy as np
import pytest
from PIL import Image

from capstudy.data.copies import NEAR, near_pairs
from capstudy.data.dataset import load_dataset
from capstudy.data.draws import draw
from capstudy.data.photographs import glance
from capstudy.data.settings import DataSettings, SplitSettings

ORIGINALS = [f"{number:02d}.png" for number in range(60)]
# The first ten are there again as the same file, and the next ten as a smaller JPEG.
COPIES = {name: f"copy-{name}" for name in ORIGINALS[:10]}
COPIES |= {name: f"small-{name[:2]}.jpg" for name in ORIGINALS[10:20]}
NAMES = [*ORIGINALS, *COPIES.values()]


@pytest.fixture
def root(tmp_path):
    for number, name in enumerate(ORIGINALS):
        cells = np.random.default_rng(number).integers(0, 256, (5, 6, 3), dtype=np.uint8)
        Image.fromarray(cells).resize((240, 200)).save(tmp_path / name)
    for name, copy in COPIES.items():
        if copy.endswith(".png"):
            shutil.copyfile(tmp_path / name, tmp_path / copy)
        else:
            Image.open(tmp_path / name).resize((120, 90)).save(tmp_path / copy)
    return tmp_path


def load(root, columns=None, **split):
    columns = columns or {}
    rows = (
        [name, "A dog.", *(labels.get(name, "") for labels in columns.values())] for name in NAMES
    )
    lines = map(",".join, [["image", "caption", *columns], *rows])
    (root / "captions.csv").write_text("\n".join(lines))
    data = DataSettings(name="mine", path=str(root))
    dataset = load_dataset(data, SplitSettings(**split), root / ".cache/digests.json")
    return dataset, dict(zip(dataset.images["image_id"], dataset.images["split"], strict=True))


@pytest.mark.parametrize("seed", range(3))
def test_a_seeded_split_keeps_copies_together_and_moves_nothing_else(root, seed):
    dataset, splits = load(root, seed=seed, test_fraction=0.25)
    by_id_alone = draw(NAMES, {"test": 20, "val": 8, "train": 80}, {}, seed)
    assert any(by_id_alone[name] != by_id_alone[copy] for name, copy in COPIES.items())
    assert all(splits[name] == splits[copy] for name, copy in COPIES.items())
    assert all(splits[name] == by_id_alone[name] for name in ORIGINALS[20:])
    assert (dataset.twins, len(dataset.problems)) == (0, 0)


def test_folds_keep_copies_together_and_test_each_image_once(root):
    folds = [load(root, method="cross-validation", folds=3, fold=fold)[1] for fold in (1, 2, 3)]
    assert all(splits[name] == splits[copy] for splits in folds for name, copy in COPIES.items())
    assert all([splits[name] for splits in folds].count("test") == 1 for name in NAMES)


def test_a_copy_takes_its_group_along(root):
    groups = {name: f"g{number % 30}" for number, name in enumerate(ORIGINALS)}
    _, splits = load(root, {"group": groups}, test_fraction=0.3)
    assert all(splits[name] == splits[copy] for name, copy in COPIES.items())
    assert len({(groups[name], splits[name]) for name in ORIGINALS}) == 30


def test_a_limit_on_training_changes_no_test_image(root):
    tested = [
        {name for name, split in load(root, **limit)[1].items() if split == "test"}
        for limit in ({}, {"limit": {"train": 5}})
    ]
    assert tested[0] == tested[1]


def test_a_users_split_stands_and_its_twins_are_counted(root):
    given = dict.fromkeys(NAMES, "train") | {"59.png": "val", "58.png": "test"}
    given |= dict.fromkeys(["copy-00.png", "small-10.jpg", "small-11.jpg"], "test")
    dataset, splits = load(root, {"split": given})
    assert (splits, dataset.twins) == (given, 3)
    assert dataset.problems["item"].tolist() == ["00.png", "10.png", "11.png"]


def test_a_damaged_photograph_is_listed(root):
    file = root / "small-12.jpg"
    file.write_bytes(file.read_bytes()[:-200])
    problems = load(root)[0].problems
    assert problems[problems["kind"] == "damaged photograph"]["item"].tolist() == [file.name]


def test_the_search_finds_the_pairs_that_comparing_all_of_them_does():
    random = np.random.default_rng(0)
    pictures = random.integers(60, 200, (4, 1, 256, 3)) + random.normal(0, 1, (4, 12, 256, 3))
    pictures = (pictures + random.normal(0, 4, (4, 12, 1, 3))).astype(np.uint8).reshape(48, 256, 3)
    contrast = np.sqrt(pictures.var(axis=1).mean(axis=1))
    expected = [
        (a, b)
        for a, b in itertools.combinations(range(48), 2)
        if np.sqrt(np.mean((pictures[a] - pictures[b].astype(float)) ** 2))
        <= NEAR * min(contrast[a], contrast[b])
    ]
    assert 20 < len(expected) < 4 * 66
    assert sorted(near_pairs([picture.tobytes() for picture in pictures])) == expected


def test_flickr8k_has_just_its_one_known_pair_of_copies(real_data):
    files = sorted((real_data / "flickr8k").rglob("*.jpg"))
    ((first, second),) = near_pairs([glance(file).thumbnail for file in files])
    assert files[first].read_bytes() == files[second].read_bytes()


def test_a_drawn_copy_joins_the_one_that_is_marked(root):
    dataset, splits = load(root, {"split": dict.fromkeys(COPIES, "test")})
    assert {splits[copy] for copy in COPIES.values()} == {"test"}
    assert dataset.twins == 0


def test_many_pages_of_one_layout_are_no_copies(root):
    for number, name in enumerate(NAMES):
        page = np.random.default_rng(number).choice([0, 255, 255, 255], (400, 400)).astype(np.uint8)
        page[:100] = 0
        Image.fromarray(page).save(root / name)
    assert any(near_pairs([glance(root / name).thumbnail for name in NAMES[:2]]))
    assert load(root)[1] == draw(NAMES, {"test": 8, "val": 8, "train": 80}, {}, 0)
