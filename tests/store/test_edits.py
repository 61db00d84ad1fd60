"""Nothing that a person changed is overwritten."""

from pathlib import Path

import pytest
from graph import Workspace
from judging import small_round
from release.released import FIXTURE, printed, unpack
from scoring_files import SAID, TRUTH, save

from capstudy.errors import InputError
from capstudy.store.edits import sparing_edits


def write(folder, files, **options):
    with sparing_edits(folder, **options) as scratch:
        for name, text in files.items():
            save(scratch / name, text)


def contents(folder):
    return {file.name: file.read_text() for file in folder.glob("[!.]*")}


def test_an_unedited_file_is_replaced_and_an_edited_one_stays(tmp_path):
    write(tmp_path, {"a": "1", "b": "1"})
    (tmp_path / "a").write_text("mine")
    write(tmp_path, {"a": "1", "b": "2"})
    assert contents(tmp_path) == {"a": "mine", "b": "2"}
    with pytest.raises(InputError, match=r"Nothing was written, because .*/a may hold"):
        write(tmp_path, {"a": "3", "b": "3"})
    assert contents(tmp_path) == {"a": "mine", "b": "2"}


def test_a_file_that_was_there_before_is_not_overwritten(tmp_path):
    (tmp_path / "a").write_text("mine")
    with pytest.raises(InputError, match="your own work"):
        write(tmp_path, {"a": "1"})
    assert contents(tmp_path) == {"a": "mine"}


def test_replacing_all_removes_only_what_was_written_and_not_edited(tmp_path):
    write(tmp_path, {"old": "1", "edited": "1"})
    for name in ("edited", "added"):
        (tmp_path / name).write_text("mine")
    write(tmp_path, {"new": "2"}, replaces_all=True)
    assert contents(tmp_path) == {"edited": "mine", "added": "mine", "new": "2"}


@pytest.mark.slow
def test_a_second_export_leaves_a_filled_in_sheet(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    small_round()
    export = "capstudy", "judge", "export", "csv", "--study", "small", "--photographs-url", "x"
    Workspace(tmp_path).call(*export)
    sheet = next(Path("exports").rglob("batch-1.csv"))
    sheet.write_text(filled := sheet.read_text().replace("\n,", "\nann,"))
    assert "ann," in filled
    Workspace(tmp_path).call(*export)
    assert sheet.read_text() == filled


@pytest.mark.slow
def test_a_report_that_fails_leaves_the_earlier_one(tmp_path):
    command = "capstudy", "score", save(tmp_path / "a.json", SAID), "--report", "out"
    command += "--references", save(tmp_path / "r.json", TRUTH)
    Workspace(tmp_path).call(*command)
    before = {file: file.read_bytes() for file in (tmp_path / "out").rglob("*.*")}
    for image in SAID:
        save(tmp_path / f"images/{image}.jpg", "no picture")
    assert Workspace(tmp_path).call(*command, "--images", "images", check=False).returncode
    assert {file: file.read_bytes() for file in (tmp_path / "out").rglob("*.*")} == before


@pytest.mark.slow
def test_edited_methods_and_marked_payments_stay(tmp_path):

    album = unpack(FIXTURE / "0.2.0/album.tar.xz", tmp_path, "album")
    for command, pattern in [
        (("paper", "methods"), "results/album/paper/methods.tex"),
        (("paper", "figure", "claims"), "results/album/paper/claims-page.tex"),
        (("judge", "payments"), "exports/*-payments.csv"),
    ]:
        printed(album, *command)
        (file,) = tmp_path.glob(pattern)
        file.write_text("mine")
        printed(album, *command)
        assert file.read_text() == "mine"


@pytest.mark.parametrize("redraws", [True, False])
def test_an_edited_table_is_kept_before_it_is_drawn_again(tiny_study, redraws):
    table = tiny_study.results / "tables/scores.tex"
    drawn = table.read_text()
    table.write_text("mine")
    if redraws:
        tiny_study.call("capstudy", "redraw", "scores", "--study", "tiny")
    else:
        tiny_study.snakemake("scores")
    (kept,) = tiny_study.results.glob("edited/tables/scores.*.tex")
    assert (table.read_text(), kept.read_text()) == (drawn, "mine")
