"""Equal results are equal files, whichever process wrote them and whenever."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from safetensors import safe_open
from safetensors.torch import save_file

from capstudy import Scorer
from capstudy.report import figure
from capstudy.report.table_formats import Origin
from capstudy.store.arrays import write_array
from capstudy.store.format import Format
from capstudy.study.coco_server import write_submission
from capstudy.systems.maxent.model import MaxEnt, Table
from capstudy.systems.maxent.settings import MaxEntTraining
from capstudy.text.sentences import Ragged
from capstudy.text.vocabulary import Vocabulary
from capstudy.training.checkpoint import Checkpoint, Position
from capstudy.training.weights import load_weights, save_model

KIND = Format("sample", 1)


def write_everything():
    torch.manual_seed(0)
    network, settings, words = torch.nn.Linear(3, 2), MaxEntTraining(hash_bits=10), Vocabulary("ab")
    successors = Ragged(np.zeros(2, np.int32), np.arange(3))
    maxent = MaxEnt(settings, words, Table.zeros(len(words), settings), successors)
    # Two keys fall into the same order half of the time, so one file would prove little.
    for copy in range(12):
        save_model(f"network-{copy}.safetensors", network, {}, KIND)
        maxent.save(f"maxent-{copy}.safetensors")
        checkpoint = Checkpoint(Path(f"checkpoint-{copy}.safetensors"), "same", 0)
        checkpoint.save(Position(step=1), {"b": np.ones(2), "a": np.ones(3, np.uint8)})
    write_array("array.safetensors", np.ones(3), KIND)
    captions = {"1": "a dog", "2": "a cat"}
    scorer = Scorer([["a big dog"], ["the cat"]], metrics=["rouge_l"])
    scorer.statistics(list(captions.values())).save("statistics.parquet")
    write_submission("results.zip", "mine", {"val2014": captions}, {"val2014": set(captions)})
    with figure.style():
        canvas = figure.canvas(1)
        canvas.subplots().plot([1, 2])
        chart = figure.Chart("Caf\u00e9 \u03b1", canvas, pd.DataFrame({"x": [1]}), ["A note."])
        figure.save(chart, Origin("small"), "figure.csv")


@pytest.mark.slow
def test_processes_with_other_hash_seeds_and_clocks_write_the_same_bytes(tmp_path):
    written = []
    for seed, zone in [("1", "UTC0"), ("2", "EAST-9")]:
        (folder := tmp_path / seed).mkdir()
        environment = os.environ | {"PYTHONHASHSEED": seed, "TZ": zone}
        subprocess.run([sys.executable, __file__], cwd=folder, env=environment, check=True)
        written.append({path.name: path.read_bytes() for path in folder.iterdir()})
    assert {Path(name).suffix for name in written[0]} >= {".zip", ".pdf", ".png", ".safetensors"}
    assert [name for name in written[0] if written[0][name] != written[1][name]] == []


def test_safetensors_reads_our_weights_and_we_read_its_own(tmp_path):
    network = torch.nn.ModuleDict({'caf\u00e9 "\u72ac"': torch.nn.Linear(3, 2)})
    weights = {name: tensor.clone() for name, tensor in network.state_dict().items()}
    save_model(tmp_path / "ours", network, {}, KIND)
    with safe_open(tmp_path / "ours", "torch") as file:
        assert file.metadata() == KIND.stamp
        assert all(file.get_tensor(name).equal(tensor) for name, tensor in weights.items())
    save_file({name: -tensor for name, tensor in weights.items()}, tmp_path / "its", KIND.stamp)
    load_weights(tmp_path / "its", network)
    assert all(network.state_dict()[name].equal(-tensor) for name, tensor in weights.items())


if __name__ == "__main__":
    write_everything()
