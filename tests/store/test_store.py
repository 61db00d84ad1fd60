import os

import numpy as np
import pandas as pd
import pytest
from safetensors.numpy import load_file, save_file

from capstudy.errors import InputError
from capstudy.store import fingerprint
from capstudy.store.arrays import read_array, write_array, write_blocks
from capstudy.store.atomic import atomic, remove_abandoned, write_text
from capstudy.store.fingerprint import file_digests
from capstudy.store.format import Format
from capstudy.store.records import read_record, write_record
from capstudy.store.tables import read_parts, read_table, write_parts, write_table

KIND = Format("sample", 1)


def test_what_a_killed_writer_left_goes_once_it_is_old(tmp_path):
    old, growing = (tmp_path / f".a[1].txt.{name}.partial" for name in ("old", "growing"))
    for folder in (old, growing):
        folder.mkdir()
        (folder / ".tmp123").touch()
        os.utime(folder, (0, 0))
    os.utime(old / ".tmp123", (0, 0))
    (earlier_naming := tmp_path / ".a.1234.partial.txt").touch()
    os.utime(earlier_naming, (0, 0))
    remove_abandoned(tmp_path)
    assert (old.exists(), earlier_naming.exists(), growing.exists()) == (False, False, True)


def test_weights_are_as_readable_as_any_other_file(tmp_path):
    (tmp_path / "plain").touch()
    with atomic(tmp_path / "weights") as temporary:
        save_file({"a": np.ones(2)}, temporary)
    assert (tmp_path / "weights").stat().st_mode == (tmp_path / "plain").stat().st_mode


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    write_text(tmp_path / "a.txt", "old")

    def half_write():
        with atomic(tmp_path / "a.txt") as temporary:
            temporary.write_text("ne")
            raise OSError("No space left on device")

    with pytest.raises(OSError, match="No space"):
        half_write()
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"a.txt": "old"}


def test_blocks_make_a_file_that_safetensors_itself_reads(tmp_path):
    array = np.arange(60, dtype=np.float16).reshape(10, 2, 3)
    write_blocks(tmp_path / "a", np.array_split(array, 4), KIND)
    assert np.array_equal(load_file(tmp_path / "a")["values"], array)
    assert np.array_equal(read_array(tmp_path / "a", KIND), array)


def test_parts_come_back_as_written(tmp_path):
    parts = [pd.DataFrame({"n": [1, 2, 3]}), pd.DataFrame({"n": [4]})]
    write_parts(tmp_path / "t", parts, KIND)
    assert [part["n"].tolist() for part in read_parts(tmp_path / "t", KIND)] == [[1, 2, 3], [4]]
    assert pd.read_parquet(tmp_path / "t")["n"].tolist() == [1, 2, 3, 4]


@pytest.mark.parametrize(
    ("write", "read", "content"),
    [
        (write_record, read_record, {"a": 1}),
        (write_table, read_table, pd.DataFrame({"a": [1]})),
        (write_array, read_array, np.ones(2)),
    ],
)
def test_newer_and_foreign_files_are_refused(tmp_path, write, read, content):
    write(tmp_path / "file", content, Format("sample", 2))
    with pytest.raises(InputError, match="Upgrade capstudy"):
        read(tmp_path / "file", KIND)
    with pytest.raises(InputError, match="not a capstudy other file"):
        read(tmp_path / "file", Format("other", 2))


def test_an_overwrite_is_noticed_even_with_the_old_size_and_date(tmp_path):
    photograph, cache = tmp_path / "a.jpg", tmp_path / "digests.json"
    photograph.write_bytes(b"one")
    status, before = photograph.stat(), file_digests([photograph], cache)
    photograph.write_bytes(b"two")
    os.utime(photograph, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert file_digests([photograph], cache) != before


def test_fingerprinting_that_is_interrupted_keeps_what_it_has_read(tmp_path, monkeypatch):
    paths, read = [tmp_path / name for name in "abc"], []
    for path in paths:
        path.write_text(path.name)
    expected = file_digests(paths)

    def stop_at_c(path, real=fingerprint.file_digest):
        read.append(path.name)
        if path.name == "c" and read.count("c") == 1:
            raise KeyboardInterrupt
        return real(path)

    monkeypatch.setattr(fingerprint, "file_digest", stop_at_c)
    with pytest.raises(KeyboardInterrupt):
        file_digests(paths, tmp_path / "digests.json")
    assert file_digests(paths, tmp_path / "digests.json") == expected
    assert sorted(read) == ["a", "b", "c", "c"]
