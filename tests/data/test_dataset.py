import json
import random

import pytest
from pydantic import ValidationError

from capstudy.data.dataset import load_dataset
from capstudy.data.draws import draw
from capstudy.data.settings import DataSettings, SplitSettings
from capstudy.errors import InputError

NAMES = [f"{number:02d}.jpg" for number in range(20)]
OWN = dict(zip(NAMES, ["train"] * 14 + ["val"] * 3 + ["test"] * 3, strict=True))


def put(root, files):
    for name, contents in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(contents if isinstance(contents, str) else json.dumps(contents))


def photographs(root, names, folder="images"):
    """Loading hashes the files and does not decode them, so any distinct contents will do."""
    put(root, {f"{folder}/{name}": f"{folder}/{name}" for name in names})


def table(root, rows, header="image,caption"):
    put(root, {"captions.csv": "\n".join([header, *map(",".join, rows)])})


def load(root, split=None, **data):
    return load_dataset(
        DataSettings(**{"name": "mine", "path": str(root), **data}), SplitSettings(**split or {})
    )


def splits(dataset):
    return dict(zip(dataset.images["image_id"], dataset.images["split"], strict=True))


def sizes(dataset):
    return [int((dataset.images["split"] == name).sum()) for name in ("train", "val", "test")]


def problems(dataset):
    return list(zip(dataset.problems["kind"], dataset.problems["item"], strict=True))


@pytest.fixture
def root(tmp_path):
    folder = tmp_path / "mes données"
    photographs(folder, NAMES)
    table(folder, [(name, "A dog.") for name in NAMES])
    return folder


def coco(root, year, train, val):
    for part, ids in [(f"train{year}", train), (f"val{year}", val)]:
        names = {i: (f"COCO_{part}_" if year == 2014 else "") + f"{i:012d}.jpg" for i in ids}
        photographs(root, names.values(), part)
        document = {
            "images": [{"id": i, "file_name": name} for i, name in names.items()],
            "annotations": [{"image_id": i, "caption": "A dog."} for i in ids],
        }
        put(root, {f"annotations/captions_{part}.json": document})
    put(root, {f"annotations/instances_val{year}.json": "{"})
    photographs(root, [f"x{name}" for name in NAMES], f"test{year}")


def karpathy(labels):
    return {
        "images": [
            {
                "imgid": position,
                "cocoid": i,
                "filepath": (part := "train2014" if label == "train" else "val2014"),
                "filename": f"COCO_{part}_{i:012d}.jpg",
                "split": label,
                "sentences": [{"raw": "A cat."}],
            }
            for position, (i, label) in enumerate(labels.items())
        ]
    }


def test_any_number_of_captions_in_the_files_order(root):
    counts = dict(zip(NAMES, [1, 4, 6, 7] * 5, strict=True))
    table(root, [(n, f"Dog {k}!") for k in range(7) for n in NAMES[::-1] if k < counts[n]])
    dataset = load(root)
    assert dataset.images["path"].tolist() == [f"images/{name}" for name in NAMES]
    assert dataset.captions.to_numpy().tolist() == [
        [name, f"Dog {k}!", f"dog {k}"] for name in NAMES for k in range(counts[name])
    ]
    assert sizes(dataset) == [16, 2, 2]
    assert dataset.problems.empty


def test_clutter_is_ignored(root):
    clutter = [".DS_Store", "._captions.csv", "images/._00.jpg", "images/Thumbs.db", "README.txt"]
    put(root, dict.fromkeys([*clutter, "__MACOSX/images/00.jpg", "~$captions.xlsx"], "\0"))
    (root / "images/loop").symlink_to(root)
    (root / "images/self.jpg").symlink_to("self.jpg")
    assert problems(load(root)) == []


def test_other_files_beside_the_captions_change_nothing(root):
    before = load(root)
    turns = [{"from": "gpt", "value": "Yes."}]
    others = {
        "images.tar.gz": "cut short",
        "labels.json": {"00.jpg": {"label": "dog"}},
        "labels.csv": "image,gt\n00.jpg,dog",
        "results.csv": "image,generated\n00.jpg,a pup",
        "chat.json": [{"image": "00.jpg", "conversations": turns * 2}],
        "made.json": [{"image": "00.jpg", "conversations": turns}],
    }
    put(root, others)
    assert load(root).captions.equals(before.captions)


def test_flickr8k_cn_has_lists_of_its_own(tmp_path):
    photographs(tmp_path, NAMES)
    put(tmp_path, {"flickr8kenc.caption.txt": "".join(f"{n}#enc#0 Dogs run\n" for n in NAMES)})
    for split in ("train", "val", "test"):
        put(tmp_path, {f"flickr8k{split}.txt": "\n".join(n[:2] for n in NAMES if OWN[n] == split)})
    assert splits(load(tmp_path)) == OWN


def test_a_caption_file_with_photographs_elsewhere(root, tmp_path):
    (root / "images").rename(tmp_path / "elsewhere")
    with pytest.raises(InputError, match="holds no photographs"):
        load(root)
    dataset = load(root / "captions.csv", photographs="../elsewhere")
    assert (dataset.root / dataset.images["path"][0]).read_text() == "images/00.jpg"


def test_numbers_find_their_photographs(root):
    table(root, [(str(number), "a dog") for number in range(20)], "id,caption")
    images = load(root).images.set_index("image_id")
    assert images.loc["7", "path"] == "images/07.jpg"


def test_doubt_about_files_is_an_error(root):
    put(root, {"older.csv": "image,caption\n00.jpg,a cat"})
    with pytest.raises(InputError, match=r"any of captions\.csv, older\.csv"):
        load(root)
    photographs(root, NAMES, "thumbnails")
    with pytest.raises(InputError, match=r"any of images/00\.jpg, thumbnails/00\.jpg"):
        load(root, captions="captions.csv")
    assert sum(sizes(load(root, captions="captions.csv", photographs="images"))) == 20


@pytest.mark.parametrize("year", [2014, 2017])
def test_coco_keeps_its_training_set_and_halves_the_rest(tmp_path, year):
    coco(tmp_path, year, range(10), range(10, 16))
    dataset = load(tmp_path)
    assert sizes(dataset) == [10, 3, 3]
    assert {i for i, s in splits(dataset).items() if s == "train"} == set("0123456789")
    assert dataset.problems.empty
    assert sizes(load(tmp_path / f"annotations/captions_train{year}.json")) == [8, 1, 1]
    with pytest.raises(InputError, match="no official test split"):
        load(tmp_path, {"method": "official"})


def test_the_name_chooses_between_two_coco_years(tmp_path):
    coco(tmp_path, 2014, range(10), range(10, 16))
    coco(tmp_path, 2017, range(14), range(14, 16))
    assert sizes(load(tmp_path, name="coco2017")) == [14, 1, 1]
    with pytest.raises(InputError, match="holds COCO 2014 and 2017"):
        load(tmp_path)


def test_hugging_face_folders_that_reuse_names(tmp_path):
    for folder in ("train", "validation", "test"):
        photographs(tmp_path, NAMES[:2], folder)
        lines = [json.dumps({"file_name": name, "text": folder}) for name in NAMES[:2]]
        put(tmp_path, {f"{folder}/metadata.jsonl": "\n".join(lines)})
    dataset = load(tmp_path)
    assert sizes(dataset) == [2, 2, 2]
    assert [path.split("/")[0] for path in dataset.images["path"]] == [*dataset.captions["caption"]]


@pytest.mark.parametrize(
    ("captions", "lists"),
    [
        ("text/Flickr8k.token.txt", "text/Flickr_8k.{}Images.txt"),
        ("results_20130124.token", "{}.txt"),
    ],
)
def test_flickr_layouts(tmp_path, captions, lists):
    photographs(tmp_path, NAMES)
    put(tmp_path, {captions: "".join(f"{name}#0\tDogs run\n" for name in NAMES)})
    put(tmp_path, {"text/Flickr8k.lemma.token.txt": "00.jpg#0\tdog run\n"})
    for split, spelled in [("train", "train"), ("val", "dev"), ("test", "test")]:
        put(tmp_path, {lists.format(spelled): "\n".join(n for n in NAMES if OWN[n] == split)})
    assert splits(load(tmp_path)) == OWN


@pytest.mark.parametrize("alone", [False, True])
def test_karpathy_restval_is_off_by_default(tmp_path, alone):
    coco(tmp_path, 2014, [1, 2], [3, 4, 5])
    labels = {5: "test", 4: "restval", 3: "val", 2: "train", 1: "train"}
    put(tmp_path, {"dataset_coco.json": karpathy(labels)})
    if alone:
        for file in tmp_path.glob("annotations/*"):
            file.unlink()
    expected = {"1": "train", "2": "train", "3": "val", "5": "test"}
    assert splits(load(tmp_path, {"method": "karpathy"})) == expected
    joined = load(tmp_path, {"method": "karpathy", "file": "dataset_coco.json", "restval": True})
    assert splits(joined) == expected | {"4": "train"}


def test_lists_take_the_official_training_set(tmp_path):
    coco(tmp_path, 2014, [1, 2], [3, 4, 5])
    put(tmp_path, {"v.lst": "val2014/COCO_val2014_000000000003.jpg 3\r\n", "t.lst": [5]})
    lists = {"method": "lists", "val": "v.lst", "test": "t.lst"}
    assert splits(load(tmp_path, lists)) == {"1": "train", "2": "train", "3": "val", "5": "test"}
    assert sizes(load(tmp_path, lists | {"restval": True})) == [3, 1, 1]
    put(tmp_path, {"t.lst": "image_id\n5\n3\n"})
    with pytest.raises(InputError, match=r"t\.lst: an image has two splits: 3 \(val and test\)"):
        load(tmp_path, lists)
    put(tmp_path, {"t.lst": [5, 90, 91, 92, 93]})
    with pytest.raises(InputError, match=r"no captions \(4 of 5\): 90, 91"):
        load(tmp_path, lists)


def test_devlins_sizes_on_as_many_images_as_val2014(tmp_path):
    rows = [(f"{n}.jpg", "a", "val" if n else "train") for n in range(40_505)]
    table(tmp_path, rows, "image,caption,split")
    photographs(tmp_path, ["0.jpg"])
    with pytest.raises(InputError, match=r"missing \(40,487 of 40,488\)"):
        load(tmp_path, {"method": "devlin"})


def test_a_draw_is_exact_and_the_same_everywhere():
    # From sorting the output of `printf split/0/image/$id | sha256sum`.
    assert draw("abcde", {"val": 2, "test": 2}, {}, seed=0) == {
        "d": "val",
        "c": "val",
        "e": "test",
        "a": "test",
    }


def test_a_seeded_split_ignores_text_and_order(root):
    before = splits(load(root))
    held_out = next(name for name in NAMES if before[name] == "test")
    rows = [(name, "..." if name == held_out else "A cat sits") for name in NAMES]
    random.Random(0).shuffle(rows)
    table(root, rows)
    assert splits(load(root)) | {held_out: "test"} == before
    assert splits(load(root, {"seed": 1})) | {held_out: "test"} != before


@pytest.mark.parametrize("seed", range(4))
def test_groups_stay_together(root, seed):
    table(root, [(n, "a dog", str(i // 4)) for i, n in enumerate(NAMES)], "image,caption,group")
    found = list(splits(load(root, {"seed": seed})).values())
    assert [len(set(found[i : i + 4])) for i in range(0, 20, 4)] == [1] * 5


@pytest.mark.parametrize("seed", range(3))
def test_folds_test_each_image_once_and_keep_groups_together(root, seed):
    table(root, [(n, "a dog", str(i // 2)) for i, n in enumerate(NAMES)], "image,caption,group")
    method = {"method": "cross-validation", "folds": 5, "seed": seed}
    folds = [list(splits(load(root, method | {"fold": fold})).values()) for fold in range(1, 6)]
    assert [image_splits.count("test") for image_splits in zip(*folds, strict=True)] == [1] * 20
    for fold in folds:
        assert fold[::2] == fold[1::2]
        assert list(map(fold.count, ["train", "val", "test"])) == [14, 2, 4]
    with pytest.raises(InputError, match="10 images or groups are too few for 11 folds"):
        load(root, method | {"folds": 11})


def test_a_limit_keeps_a_part_of_each_split(root):
    whole = splits(load(root))
    few, more = load(root, {"limit": 1}), load(root, {"limit": {"train": 5}})
    assert (sizes(few), sizes(more)) == ([1, 1, 1], [5, 2, 2])
    assert splits(few).items() < splits(more).items() < whole.items()


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        ([*OWN.items(), ("00.jpg", "Test")], r"two splits: 00\.jpg \(train and test\)"),
        ([*OWN.items(), ("x.jpg", "holdout")], "unknown split 'holdout'"),
        (
            [*((n, "val" if OWN[n] == "val" else "train") for n in NAMES), ("x.jpg", "test")],
            "in test",
        ),
    ],
)
def test_faulty_split_columns(root, labels, message):
    table(root, [(name, "a dog", label) for name, label in labels], "image,caption,split")
    with pytest.raises(InputError, match=message):
        load(root)


def test_strays_are_listed_and_each_kind_is_warned_of_once(root, caplog):
    rows = [(name, "a dog", OWN[name], "") for name in NAMES[3:]]
    rows += [("gone.jpg", "a", "val", ""), ("lost.jpg", "a", "val", ""), ("01.jpg", "a", "", "")]
    rows += [("02.jpg", "?", "train", ""), ("03.jpg", "", "train", "g"), ("18.jpg", "a", "", "g")]
    table(root, rows, "image,caption,split,group")
    put(root, {"images/19.jpg": "images/04.jpg"})
    dataset = load(root)
    assert problems(dataset) == [
        ("image with no split", "01.jpg"),
        ("missing photograph", "gone.jpg"),
        ("missing photograph", "lost.jpg"),
        ("photograph with no caption", "images/00.jpg"),
        ("empty caption", "02.jpg"),
        ("empty caption", "03.jpg"),
        ("image with only empty captions", "02.jpg"),
        ("same photograph in different splits", "04.jpg"),
        ("group in different splits", "03.jpg"),
    ]
    assert len(caplog.records) == 7
    assert "04.jpg (in train, with 19.jpg in test)" in caplog.text
    assert dataset.images["image_id"].tolist() == NAMES[3:]


def test_many_strays_are_an_error_unless_allowed(root):
    rows = [(name, "a dog", OWN[name]) for name in NAMES]
    table(root, rows[4:], "image,caption,split")
    with pytest.raises(InputError, match=r"have no caption \(4 of 20\): images/00\.jpg"):
        load(root)
    assert sizes(load(root, allow_missing=True)) == [10, 3, 3]
    table(root, rows, "image,caption,split")
    for name in NAMES[:4]:
        (root / "images" / name).unlink()
    with pytest.raises(InputError, match=r"are missing \(4 of 20\): 00\.jpg"):
        load(root)
    assert sizes(load(root, allow_missing=True)) == [10, 3, 3]


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"method": "lists", "val": "v.txt"}, "needs `test`"),
        ({"val": 0.2}, "set `val_fraction`"),
        ({"file": "k.json"}, "is for method 'karpathy'"),
        ({"val_fraction": 0.5, "test_fraction": 0.5}, "nothing to train on"),
    ],
)
def test_split_settings_that_do_not_fit(values, message):
    with pytest.raises(ValidationError, match=message):
        SplitSettings(**values)


def test_real_flickr8k(real_data):
    dataset = load(real_data / "flickr8k")
    assert sizes(dataset) == [6000, 1000, 1000]
    assert len(dataset.captions) == 40_000
    assert problems(dataset) == [("missing photograph", "2258277193_586949ec62.jpg.1")]


def test_real_coco_sample(real_data):
    assert sizes(load(real_data / "coco-sample", {"method": "devlin"})) == [300, 100, 100]


@pytest.mark.parametrize(
    ("name", "language", "count"),
    [("flickr8kzhc.caption.txt", "zh", 40_000), ("Flickr8k.arabic.full.txt", "ar", 24_000)],
)
def test_real_flickr8k_in_other_languages(real_data, caplog, name, language, count):
    dataset = load(real_data / "flickr8k", captions=f"../languages/{name}", language=language)
    assert sizes(dataset) == [6000, 1000, 1000]
    assert len(dataset.captions) == count
    assert ("line 22183" in caplog.text) == (language == "ar")


def marked(root, marks):
    table(root, [(name, "A dog.", marks.get(name, "")) for name in NAMES], "image,caption,split")
    return load(root)


@pytest.mark.parametrize(
    ("marks", "expected"),
    [
        (["test"] * 5, [13, 2, 5]),
        (["val"] * 5, [13, 5, 2]),
        (["val"] * 3 + ["test"] * 4, [13, 3, 4]),
        (["train"] * 15, [16, 2, 2]),
    ],
)
def test_the_rows_that_are_marked_keep_their_split_and_the_blank_are_drawn(root, marks, expected):
    marks = dict(zip(NAMES, marks, strict=False))
    dataset = marked(root, marks)
    assert marks.items() <= splits(dataset).items()
    assert (sizes(dataset), problems(dataset)) == (expected, [])


def test_marks_that_leave_nothing_to_train_on_are_refused(root):
    with pytest.raises(InputError, match=r"as test and val, .* `method: seeded`"):
        marked(root, dict(zip(NAMES, ["val", "test"] * 10, strict=True)))
