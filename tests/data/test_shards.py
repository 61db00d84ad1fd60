"""Captions beside their images: in a folder, in WebDataset shards and in Parquet files."""

import io
import json
import tarfile
import tracemalloc

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from scoring_files import SAID, TRUTH, compared, save, scores

from capstudy.data import limits, shards
from capstudy.data.dataset import load_dataset
from capstudy.data.settings import DataSettings, SplitSettings
from capstudy.errors import InputError

# An image's bytes are its caption's, so that a wrong pairing shows.
TEXTS = {f"{number:03d}": f"Bird number {number}." for number in range(40)}


@pytest.fixture
def root(tmp_path, monkeypatch):
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")
    return tmp_path / "set"


def load(root, **data):
    return load_dataset(DataSettings(name="mine", path=str(root), **data), SplitSettings())


def assert_paired(dataset, texts=None):
    paths = dataset.images.set_index("image_id")["path"][dataset.captions["image_id"]]
    found = [(dataset.root / path).read_text() for path in paths]
    assert found == dataset.captions["caption"].tolist()
    assert sorted(found) == sorted(texts or TEXTS.values())


def sizes(dataset):
    return [int((dataset.images["split"] == name).sum()) for name in ("train", "val", "test")]


def tar(path, members, mode="w"):
    path.parent.mkdir(parents=True, exist_ok=True)
    with tarfile.open(path, mode) as archive:
        for name, contents in members.items():
            data = contents.encode() if isinstance(contents, str) else contents
            member = tarfile.TarInfo(name)
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))
    return path


def parquet(path, records):
    path.parent.mkdir(parents=True, exist_ok=True)
    pq.write_table(
        pa.Table.from_pylist(list(records)), path, compression="none", write_batch_size=8
    )
    return path


def samples(keys, suffixes=("jpg", "txt", "json")):
    return {
        f"{key}.{suffix}": json.dumps({"caption": TEXTS[key]}) if suffix == "json" else TEXTS[key]
        for key in keys
        for suffix in suffixes
    }


@pytest.mark.parametrize("suffix", ["txt", "jpg.txt", "caption", "json"])
def test_a_text_file_beside_each_image(root, suffix):
    for name, text in samples(TEXTS, ["jpg", suffix]).items():
        save(root / "birds" / name, text)
    save(root / "birds/README.txt", "Notes\non this set")
    dataset = load(root)
    assert_paired(dataset)
    assert dataset.problems.empty


def test_sidecars_take_their_split_from_folders_and_name_strays(root):
    for split, keys in {
        "train": [*TEXTS][:30],
        "val": [*TEXTS][30:34],
        "test": [*TEXTS][34:],
    }.items():
        for number, key in enumerate(keys):
            save(root / f"{split}/{number}.png", TEXTS[key])
            save(root / f"{split}/{number}.txt", TEXTS[key])
    save(root / "train/bare.png", "")
    save(root / "train/lost.txt", "A lost bird.")
    dataset = load(root)
    assert_paired(dataset)
    assert sizes(dataset) == [30, 4, 6]
    assert dataset.problems["item"].tolist() == ["train/lost", "train/bare.png"]


def test_a_table_goes_before_the_text_beside_the_images(root, caplog):
    for key, text in TEXTS.items():
        save(root / f"{key}.jpg", text)
        save(root / f"{key}.txt", "0 0.5 0.5 0.2 0.2")
    save(root / "captions.json", TEXTS)
    assert_paired(load(root))
    assert "read from captions.json, not from the text files beside the images" in caplog.text
    assert set(load(root, captions=".").captions["caption"]) == {"0 0.5 0.5 0.2 0.2"}


def test_folders_of_text_are_scored_once_their_lines_are_explained(root):
    for image, text in SAID.items():
        save(root / f"said/{image}.txt", text + "\n")
        save(root / f"truth/{image}.txt", "\r\n".join(TRUTH[image]))
    with pytest.raises(InputError, match="choose with caption=txt or caption=lines"):
        scores(root / "said", root / "truth")
    assert scores(root / "said", root / "truth", columns="caption=lines") == scores()


@pytest.mark.parametrize("form", ["files", "webdataset", "parquet"])
def test_what_img2dataset_writes(root, form):
    for shard, keys in {"00000": [*TEXTS][:25], "00001": [*TEXTS][25:]}.items():
        about = [{"key": key, "caption": TEXTS[key], "status": "success"} for key in keys]
        if form == "files":
            for name, text in samples(keys).items():
                save(root / shard / name, text)
        elif form == "webdataset":
            tar(root / f"{shard}.tar", samples(keys))
        else:
            about = [record | {"jpg": record["caption"].encode()} for record in about]
        parquet(root / f"{shard}.parquet", about)
        save(root / f"{shard}_stats.json", {"count": len(keys), "status_dict": {"success": 1}})
    assert_paired(load(root))
    found = compared({key: f"bird number {int(key)}" for key in TEXTS}, root)
    assert found.systems["mine"].scores["bleu_1"] == pytest.approx(100)
    assert found.sources[0].images == 40


def test_shards_of_splits_that_reuse_their_keys(root):
    parts = {"train/0": [*TEXTS][:15], "train/1": [*TEXTS][15:30], "test/0": [*TEXTS][30:]}
    for shard, keys in parts.items():
        members = {f"{n}.{end}": TEXTS[k] for n, k in enumerate(keys) for end in ("png", "txt")}
        tar(root / f"{shard}.tar.gz", members, "w:gz")
    dataset = load(root)
    assert_paired(dataset)
    assert sizes(dataset) == [30, 5, 5]
    with pytest.raises(InputError, match="several of its files use the same ids"):
        scores(SAID, root)


@pytest.mark.parametrize("path", ["{}.jpg", None])
def test_hugging_face_parquet(root, path):
    parts = {"train": [*TEXTS][:30], "validation": [*TEXTS][30:34], "test": [*TEXTS][34:]}
    for split, keys in parts.items():
        for half in (0, 1):
            parquet(
                root / f"data/{split}-0000{half}-of-00002.parquet",
                (
                    {"image": {"bytes": TEXTS[key].encode(), "path": path and path.format(key)}}
                    | {"text": TEXTS[key]}
                    for key in keys[half::2] * 2
                ),
            )
    save(root / "teaser.png", "")
    dataset = load(root)
    assert_paired(dataset, [*TEXTS.values()] * 2)
    assert sizes(dataset) == [30, 4, 6]


def test_parquet_whose_images_are_also_files_keeps_the_files(root):
    rows = ({"image": {"bytes": b"x", "path": f"{k}.jpg"}, "text": t} for k, t in TEXTS.items())
    parquet(root / "captions.parquet", rows)
    for key, text in TEXTS.items():
        save(root / f"photos/{key}.jpg", text)
    assert_paired(load(root))


def test_no_member_is_written_outside_the_folder(root, tmp_path):
    names = ["../../../../../up", f"{tmp_path}/absolute", "a\\b", "deep/er/x", "plain"]
    members = {
        f"{name}.{end}": f"Bird {n}." for n, name in enumerate(names) for end in ("jpg", "txt")
    }
    with tarfile.open(tar(root / "0.tar", members), "a") as archive:
        link = tarfile.TarInfo("link.txt")
        link.type, link.linkname = tarfile.SYMTYPE, str(save(tmp_path / "private", "Not to read."))
        archive.addfile(link)
    before = set(tmp_path.rglob("*"))
    dataset = load(root)
    assert_paired(dataset, [f"Bird {n}." for n in range(5)])
    written = [path for path in set(tmp_path.rglob("*")) - before if path.is_file()]
    assert len(written) == 6
    assert all(path.is_relative_to(tmp_path / "work/results/_data/unpacked") for path in written)


def test_a_shard_is_unpacked_again_only_if_it_or_its_copy_changed(root, monkeypatch):
    tar(root / "0.tar", samples(TEXTS))
    first = load(root)
    with monkeypatch.context() as patch:
        patch.delattr(shards, "_store")
        assert load(root).images.equals(first.images)
    (first.root / first.images["path"][0]).unlink()
    assert_paired(load(root))
    tar(root / "0.tar", samples([*TEXTS][:20]))
    assert_paired(load(root), [*TEXTS.values()][:20])


@pytest.mark.parametrize("length", [1024 * 6, 1024 * 6 + 100, 1024 * 6 + 520])
def test_a_shard_that_is_cut_short(root, length):
    path = tar(root / "0.tar", samples(TEXTS))
    save(path, path.read_bytes()[:length])
    with pytest.raises(InputError, match=r"0\.tar is damaged or cut short"):
        load(root)


@pytest.mark.parametrize("form", ["tar", "parquet"])
def test_a_shard_is_never_held_whole(root, monkeypatch, form):
    images = {str(n): n.to_bytes(2) * 50_000 for n in range(400)}
    if form == "tar":
        texts = {f"{key}.txt": "A bird." for key in images}
        tar(root / "0.tar", texts | {f"{key}.jpg": data for key, data in images.items()})
    else:
        parquet(
            root / "0.parquet", ({"id": k, "jpg": d, "txt": "A bird."} for k, d in images.items())
        )
    monkeypatch.setattr(limits, "FILE_BYTES", 10**6)
    tracemalloc.start()
    dataset = load(root)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (dataset.root / dataset.images["path"][0]).read_bytes() == images["0"]
    assert peak < sum(map(len, images.values())) / 2


def test_a_real_shard(real_data):
    found = compared({"0": "a wine bottle"}, real_data / "formats/webdataset_00000.tar")
    assert (found.sources[0].reader, found.sources[0].captions) == ("webdataset", 1)
