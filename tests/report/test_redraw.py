import json
import shutil

import pytest
from graph import Workspace


def redraw(workspace, target, check=True):
    command = "capstudy", "redraw", target, "--study", "tiny"
    return workspace.call(*command, check=check, merge=False)


@pytest.fixture
def laptop(finished_study, tmp_path):
    """It has the study's results without models or features, with new dates, and nothing else."""
    heavy = shutil.ignore_patterns("model.safetensors", "lists")
    shutil.copytree(
        finished_study.results, tmp_path / "results/tiny", ignore=heavy, copy_function=shutil.copy
    )
    return Workspace(tmp_path)


@pytest.mark.parametrize(
    ("target", "file"),
    [
        ("reranking", "tables/reranking.tex"),
        ("attention_maps", "figures/attention_maps.png"),
        ("report", "report/index.html"),
    ],
)
def test_it_gives_the_graphs_own_file(finished_study, laptop, target, file):
    (laptop.results / file).unlink()
    finished = redraw(laptop, target)
    assert (file in finished.stdout, finished.stderr) == (True, "")
    assert (laptop.results / file).read_bytes() == (finished_study.results / file).read_bytes()


def test_stale_results_are_drawn_with_a_warning(tiny_study):
    tiny_study.change_study(lstm={"hidden": 9})
    captions = tiny_study.results / "captions/knn.test.json"
    captions.write_text(
        json.dumps([{**entry, "caption": "a"} for entry in json.loads(captions.read_text())])
    )
    warnings = redraw(tiny_study, "scores").stderr
    assert "The settings of lstm have changed" in warnings
    assert "captions/knn.test.json" in warnings
    assert "stale results" in (tiny_study.results / "tables/scores.md").read_text()


def test_what_is_missing_is_named_and_not_made(laptop):
    (laptop.results / "scores/knn.test.parquet").unlink()
    assert "lacks scores/knn.test.parquet" in redraw(laptop, "scores", check=False).stderr
    assert "did you mean 'beam_size'?" in redraw(laptop, "beamsize", check=False).stderr
