import pytest

from capstudy.data.readers.rows import read_rows
from capstudy.errors import InputError


@pytest.mark.parametrize("columns", [(), ("worker_id", "answer")])
@pytest.mark.parametrize("top", ["Batch 3, March\n\n", "sep=;\n;;\n"])
def test_the_header_is_found_below_a_title(tmp_path, top, columns):
    path = tmp_path / "batch.csv"
    path.write_text(top + 'Worker ID;Answer;Note\n007;NA;"two\nlines"\n\n8;1,5\n')
    table = read_rows(path, columns)
    assert table.columns == [("007", "8"), ("NA", "1,5"), ("two\nlines", "")]
    assert table.texts("WorkerId") == ["007", "8"]
    assert table.place(1) == f"{path}, line 7"


def test_a_single_column(tmp_path):
    path = tmp_path / "workers.txt"
    path.write_text("worker\nann\nbob\n")
    assert read_rows(path).texts("worker") == ["ann", "bob"]


def test_json_lines_with_different_keys(tmp_path):
    path = tmp_path / "batch.jsonl"
    path.write_text('{"worker": 1}\n{"worker": "2", "answer": "left"}\n')
    table = read_rows(path)
    assert (table.texts("worker"), table.texts("answer")) == (["1", "2"], ["", "left"])


def test_a_lacking_column_or_file_is_named(tmp_path):
    path = tmp_path / "batch.csv"
    with pytest.raises(InputError, match=r"cannot read .*batch\.csv: No such file"):
        read_rows(path)
    path.write_text("worker,reply\n1,left\n")
    with pytest.raises(InputError, match="no header row that names worker, answer"):
        read_rows(path, ["worker", "answer"])
    with pytest.raises(InputError, match="its columns are worker, reply"):
        read_rows(path).texts("answer")


def test_an_accent_has_one_spelling(tmp_path):
    path = tmp_path / "batch.csv"
    path.write_text("worker,answer\nRené,left\nRene\u0301,right\n", encoding="utf-8")
    assert read_rows(path).texts("worker") == ["René", "René"]
