"""Each kind of stored file is emptied, cut short and removed."""

import gzip
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from matplotlib.figure import Figure
from PIL import Image

from capstudy import Scorer, Statistics
from capstudy.data.readers.captions import read_references
from capstudy.data.results import read_results, write_references, write_results
from capstudy.errors import InputError
from capstudy.features.packs import write_pack
from capstudy.features.stored import read_features
from capstudy.features.thumbnails import read_thumbnails, write_thumbnails
from capstudy.metrics.meteor.paraphrases import cached_table
from capstudy.store.arrays import read_array, write_array
from capstudy.store.damage import check_ending, damaged
from capstudy.store.fingerprint import file_digests
from capstudy.store.format import Format
from capstudy.store.parts import Parts
from capstudy.store.records import read_record, write_record
from capstudy.store.tables import read_table, write_table
from capstudy.systems.maxent.model import MaxEnt, Table
from capstudy.systems.maxent.settings import MaxEntTraining
from capstudy.systems.reranked.lists import count_candidates, read_lists, write_feature, write_lists
from capstudy.text.sentences import Ragged
from capstudy.text.vocabulary import Vocabulary
from capstudy.training.checkpoint import Checkpoint, Position
from capstudy.training.weights import load_weights, read_description, save_model

KIND = Format("sample", 1)
STUDY = Path("results/small")
WEIGHTS, MAXENT = (STUDY / f"models/{name}/model.safetensors" for name in ("dmsm", "d-me"))
LISTS, FEATURE = (STUDY / f"lists/d-me/val/shard-0{end}.parquet" for end in ("", ".mine"))


def read_network(_):
    read_description(WEIGHTS, KIND)
    load_weights(WEIGHTS, torch.nn.Linear(9, 9))


READERS = {
    "features/whole.val.safetensors": lambda path: read_array(path, KIND),
    "knn/grid.parquet": lambda path: read_table(path, KIND),
    "knn/best.json": lambda path: read_record(path, KIND),
    "models/dmsm/model.safetensors": read_network,
    "models/dmsm/model.json": read_network,
    "models/d-me/model.safetensors": MaxEnt.load,
    "models/d-me/model.json": lambda _: MaxEnt.load(MAXENT),
    "lists/d-me/val/shard-0.parquet": lambda path: count_candidates([path]),
    "lists/d-me/val/shard-0.mine.parquet": lambda path: list(read_lists([LISTS], {"mine": [path]})),
    "scores/knn.test.parquet": Statistics.load,
    "data/thumbnails.parquet": lambda path: read_thumbnails(path, ["a"]),
    "figures/overlap.png": check_ending,
    "figures/overlap.pdf": check_ending,
    "captions/knn.test.json": read_results,
    "references/test.json": read_references,
}


@pytest.fixture(autouse=True)
def _in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def stored():
    write_record(STUDY / "plan.json", {}, KIND)
    write_array(STUDY / "features/whole.val.safetensors", np.ones((50, 9), np.float32), KIND)
    write_table(STUDY / "knn/grid.parquet", pd.DataFrame({"k": range(50)}), KIND)
    write_record(STUDY / "knn/best.json", {"k": 90, "word": "\u72ac" * 20}, KIND)
    save_model(WEIGHTS, torch.nn.Linear(9, 9), {"size": 9}, KIND)
    settings, words = MaxEntTraining(hash_bits=10), Vocabulary("ab")
    successors = Ragged(np.zeros(2, np.int32), np.arange(3))
    MaxEnt(settings, words, Table.zeros(len(words), settings), successors).save(MAXENT)
    write_lists(LISTS, [pd.DataFrame({"image": [0, 1], "caption": ["a", "b"]})])
    write_feature(FEATURE, LISTS, "mine", lambda _, images: images / 2)
    references, captions = {"a": ["a dog", "a pup"], "b": ["a cat"]}, {"a": "a dog", "b": "cat"}
    write_results(STUDY / "captions/knn.test.json", captions)
    write_references(STUDY / "references/test.json", references)
    scorer = Scorer(list(references.values()), metrics=["rouge_l"])
    scorer.statistics(list(captions.values())).save(STUDY / "scores/knn.test.parquet")
    Image.new("RGB", (40, 30), "teal").save("a.png")
    write_thumbnails(STUDY / "data/thumbnails.parquet", ["a"], [Path("a.png")])
    (STUDY / "figures").mkdir()
    for suffix in ("png", "pdf"):
        Figure((1, 1)).savefig(STUDY / f"figures/overlap.{suffix}")


def cuts(path):
    """Leaves the file at one length after another. A text's last line break holds nothing."""
    whole = path.read_bytes().removesuffix(b"\n")
    for length in sorted({*range(12), *np.linspace(0, len(whole) - 1, 24).astype(int)}):
        path.write_bytes(whole[:length])
        yield length


def error_of(read, path):
    with pytest.raises(InputError) as raised:
        read(path)
    return str(raised.value)


@pytest.mark.parametrize("name", READERS)
def test_a_damaged_result_gives_one_line_that_rebuilds_it(stored, name):
    path, read = STUDY / name, READERS[name]
    read(path)
    for length in cuts(path):
        assert error_of(read, path) == (
            f"{path} is damaged: it is {'cut short or malformed' if length else 'empty'}. "
            f"Rebuild it: rm {path} && snakemake {path} --cores 2 --config studies=small"
        )


@pytest.mark.parametrize("path", [WEIGHTS, WEIGHTS.with_suffix(".json"), FEATURE])
def test_a_missing_companion_is_named(stored, path):
    path.unlink()
    assert error_of(READERS[str(path.relative_to(STUDY))], path) == (
        f"{path} is missing. Rebuild it: snakemake {path} --cores 2 --config studies=small"
    )


@pytest.mark.parametrize(
    ("path", "remedy"),
    [
        ("results/s/plan.json", "run the study again, with data=PATH"),
        ("results/s/runs/1.json", "cannot be rebuilt"),
        ("results/_features/a/b/grid-0/shard-0.safetensors", "Delete it and run the study again."),
        ("results/_data/a/captions.val.parquet", "Delete the folder results/_data/a and run"),
        ("results/_data/outside/a.json", "Delete it and run the study again."),
        ("results/s/models/m/seed-1/files/a/b", "rm results/s/models/m/seed-1/model.json &&"),
        ("results/s/report/files/images.js", "snakemake results/s/report/index.html --cores"),
        ("results/judgments/knn/best.json", "--config studies=judgments"),
        ("results/s/models/results/seed-1/model.json", "--config studies=s"),
        ("/else/where/results/s/knn/best.json", "cd /else/where && rm results/s/knn/best.json &&"),
        ("mine.parquet", "Copy it again"),
    ],
)
def test_the_remedy_follows_from_the_path(path, remedy):
    assert remedy in str(damaged(path))
    assert remedy in str(damaged(Path(path).absolute()))


def test_a_pdf_needs_no_last_line_break():
    Image.new("RGB", (4, 3)).save(path := Path("figure.pdf"))
    path.write_bytes(path.read_bytes().rstrip())
    check_ending(path)
    path.write_bytes(path.read_bytes()[:-1])
    assert "is damaged" in error_of(check_ending, path)


def test_the_commands_bear_any_name():
    path = "results/s/captions/my model; ls.test.json"
    assert shlex.split(str(damaged(path)).partition("Rebuild it: ")[2])[:3] == ["rm", path, "&&"]


@pytest.mark.parametrize(
    "path",
    ["judgments/s/r/key.json", "judgments/results/r/key.json", "/a/results/b/judgments/s/r/x.csv"],
)
def test_judgments_are_never_to_be_deleted(path):
    assert str(damaged(path, "it is empty")) == (
        f"{path} is damaged: it is empty. It cannot be rebuilt; restore it from a backup."
    )


def test_a_users_own_captions_are_never_to_be_deleted():
    path = Path("results/mine/captions/run.json")
    write_results(path, {"a": "a dog"})
    path.write_bytes(path.read_bytes()[:-5])
    assert error_of(read_results, path).endswith("copy the file again if it was cut short")


def test_a_file_that_the_system_refuses_is_not_called_damaged():
    (path := STUDY / "knn/best.json").mkdir(parents=True)
    message = error_of(READERS["knn/best.json"], path)
    assert message == f"{path} cannot be read: Is a directory."


def kept_array():
    return next(Parts(Path("kept")).blocks("a", range(300), np.square)).tolist()


def kept_texts():
    return Parts(Path("kept")).texts("a", "abc", lambda letters: list(letters.upper()), 3)


def paraphrases():
    Path("table.gz").write_bytes(gzip.compress(b"0.5\nnext to\nbeside\n"))
    table = cached_table(Path("table.gz"), Path("kept"))
    return table.words, [array.tolist() for array in table.trie]


def digests():
    return file_digests([Path(__file__)], Path("kept/digests.json"))


@pytest.mark.parametrize("compute", [kept_array, kept_texts, paraphrases, digests])
def test_a_damaged_cache_is_made_again(compute, caplog):
    expected, files = compute(), list(Path("kept").glob("*.*"))
    assert files
    assert "made again" not in caplog.text
    for path in files:
        whole = path.read_bytes()
        for _ in cuts(path):
            caplog.clear()
            assert (compute(), path.read_bytes()) == (expected, whole)
            assert caplog.text.count("made again") == 1


def test_training_starts_afresh_from_a_damaged_checkpoint(caplog):
    checkpoint = Checkpoint(Path("checkpoint.safetensors"), "same", 0)
    checkpoint.save(Position(step=7), {"a": np.ones(99)})
    assert checkpoint.load()[0].step == 7
    for _ in cuts(checkpoint.path):
        caplog.clear()
        assert checkpoint.load() is None
        assert "checkpoint.safetensors cannot be read" in caplog.text


def test_a_file_that_has_no_key_is_checked_by_its_own_checksum(tmp_path):
    rows = np.ones((100, 8), np.float32)
    write_pack(str(pack := tmp_path / "pack.safetensors"), rows, np.ones(100, bool))
    assert (read_features(pack) == rows).all()
    pack.write_bytes(pack.read_bytes()[:-1600] + bytes(1600))
    with pytest.raises(InputError, match=r"pack\.safetensors is damaged"):
        read_features(pack)
