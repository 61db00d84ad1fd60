"""Large files of references are read once, and a kept reading never stands for another file."""

import json
import logging
from pathlib import Path

import pytest

import capstudy
from capstudy.data import reading_cache, scored_files
from capstudy.data.scored_files import ScoredFiles
from capstudy.store.memo import MOST_FILES


@pytest.fixture(autouse=True)
def reads(tmp_path, monkeypatch):
    """The names of the files that were parsed. Here every file counts as large."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("CAPSTUDY_CACHE", "cache")
    monkeypatch.setattr(reading_cache, "SMALLEST_BYTES", 0)
    names, read_file = [], scored_files.read_file

    def counted(file, reader=None):
        names.append(file.path.name)
        return read_file(file, reader)

    monkeypatch.setattr(scored_files, "read_file", counted)
    return names


def references(path, columns=None):
    files = ScoredFiles(columns, None, None)
    return files.read({}, Path(path), None)[1], files.sources


def test_the_same_bytes_are_parsed_once_wherever_they_lie(tmp_path, reads):
    for folder in ("here", "there"):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "r.csv").write_text("image,caption\n1,Un café\n1,A cup\n2,A dog\n")
    first, again, moved = map(references, ["here/r.csv", "here/r.csv", "there/r.csv"])
    assert first == again
    assert first[0] == moved[0] == {"1": ["Un café", "A cup"], "2": ["A dog"]}
    assert moved[1][0].path == "there/r.csv"
    assert reads == ["r.csv"]


def test_other_bytes_or_other_columns_are_read_anew(tmp_path):
    for word in ("dog", "cat"):
        (tmp_path / "r.csv").write_text(f"image,caption,german\n1,a {word},ein Tier\n")
        assert references("r.csv")[0] == {"1": [f"a {word}"]}
        assert references("r.csv", "caption=german")[0] == {"1": ["ein Tier"]}


@pytest.mark.parametrize(
    ("content", "warning"),
    [(b"1,un caf\xe9\n", "Windows-1252"), (b"1,a dog\n1,...\n", "only punctuation")],
)
def test_a_warning_comes_every_time(tmp_path, caplog, content, warning):
    (tmp_path / "r.csv").write_bytes(b"image,caption\n" + content)
    with caplog.at_level(logging.ERROR, "capstudy"):
        references("r.csv")
    for _ in range(2):
        caplog.clear()
        references("r.csv")
        assert warning in caplog.text


def test_ids_that_fit_another_column_are_still_refused(tmp_path, reads):
    rows = [{"cocoid": 7 + n, "imgid": n, "caption": "a dog runs"} for n in range(2)]
    (tmp_path / "r.json").write_text(json.dumps(rows))
    for _ in range(2):
        with pytest.raises(capstudy.InputError, match="its ids fit 'imgid'"):
            capstudy.score({0: "a dog", 1: "a cat"}, "r.json", metrics=["bleu"])
    assert reads == ["r.json"]


def test_the_cache_is_bounded_and_may_be_damaged_or_have_no_room(tmp_path, monkeypatch):
    for number in range(MOST_FILES + 2):
        (tmp_path / "r.csv").write_text(f"image,caption\n{number},a dog\n")
        expected = references("r.csv")
    kept = list(tmp_path.glob("cache/references/*"))
    assert len(kept) == MOST_FILES
    for file in kept:
        file.write_bytes(file.read_bytes()[:40])
    assert references("r.csv") == expected
    monkeypatch.setenv("CAPSTUDY_CACHE", "r.csv/cannot be made")
    assert references("r.csv") == expected
