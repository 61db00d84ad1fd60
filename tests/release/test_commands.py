"""The commands of release 0.1.0: their arguments, flags and defaults, and what `score` prints."""

import csv
import json
import os
import re
from typing import NamedTuple

import pytest
from graph import Workspace

import capstudy


class Parameter(NamedTuple):
    default: str | None = None
    choices: tuple[str, ...] = ()
    required: bool = False
    switch: bool = False


OPTIONAL, REQUIRED, SWITCH = Parameter(), Parameter(required=True), Parameter(switch=True)
COMMANDS = {
    "": {"--version": SWITCH},
    "init": {"folder": REQUIRED},
    "redraw": {"target": REQUIRED, "--study": REQUIRED},
    "caption": {
        "photographs": REQUIRED,
        "--study": REQUIRED,
        "--system": OPTIONAL,
        "--format": Parameter("text", ("text", "json", "coco")),
        "--words": SWITCH,
        "--skip-unreadable": SWITCH,
        "--device": OPTIONAL,
    },
    "score": {
        "results": REQUIRED,
        "--references": REQUIRED,
        "--format": Parameter("table", ("table", "json", "csv", "latex")),
        "--metrics": Parameter("bleu,meteor,rouge_l,cider_d"),
        "--baseline": OPTIONAL,
        "--training": OPTIONAL,
        "--per-image": OPTIONAL,
        "--corpus": OPTIONAL,
        "--resamples": Parameter("1000"),
        "--seed": Parameter("0"),
        "--official": SWITCH,
        "--spice": SWITCH,
        "--java": OPTIONAL,
        "--corenlp": OPTIONAL,
        "--threads": Parameter(str(min(4, os.cpu_count() or 1))),
    },
    "judge": {
        "--study": OPTIONAL,
        "--round": OPTIONAL,
        "--judges": OPTIONAL,
        "--host": Parameter("127.0.0.1"),
        "--port": Parameter("8000"),
        "--url": OPTIONAL,
    },
    "judge export": {
        "platform": Parameter(choices=("label-studio", "csv"), required=True),
        "--study": REQUIRED,
        "--round": OPTIONAL,
        "--to": Parameter("exports"),
        "--photographs-url": OPTIONAL,
    },
    "judge import": {"files": REQUIRED, "--study": REQUIRED},
    "judge status": {"--study": REQUIRED},
}


@pytest.fixture
def here(tmp_path):
    return Workspace(tmp_path)


def described(help_text):
    """Each argument and flag in the boxes of a command's help, in order."""
    found = {}
    plain = re.sub(r"\x1b\[[\d;]*m", "", help_text)
    for names, kind, rest in re.findall(r"^│[ *]+([^<\n]+?) +<(.+?)>(.*)$", plain, re.MULTILINE):
        default = re.search(r"\[default: (.*?)\]", rest)
        choices = tuple(kind.split("|")) if "|" in kind else ()
        parameter = Parameter(default and default[1], choices, "[required]" in rest, kind == "bool")
        found |= dict.fromkeys(re.findall(r"[\w-]+", names), parameter)
    return found


@pytest.mark.parametrize("command", COMMANDS)
def test_a_command_keeps_its_arguments_flags_and_defaults(here, monkeypatch, command):
    for name in ("COLUMNS", "TERMINAL_WIDTH"):
        monkeypatch.setenv(name, "500")
    released = COMMANDS[command]
    present = described(here.call("capstudy", *command.split(), "--help").stdout)
    assert released.keys() - present.keys() == set()
    for name, old in released.items():
        assert (present[name].default, present[name].switch) == (old.default, old.switch), name
        assert set(old.choices) <= set(present[name].choices), name
    for name, new in present.items():
        assert not new.required or released.get(name, OPTIONAL).required, name
    before, now = (
        [name for name in parameters if name[0] != "-"] for parameters in (released, present)
    )
    assert now[: len(before)] == before


def test_version(here):
    assert here.call("capstudy", "--version").stdout == f"capstudy {capstudy.__version__}\n"


def test_run_takes_snakemakes_arguments_in_an_empty_folder(here):
    target = "results/demo/tables/metric_agreement.csv"
    printed = here.call("capstudy", "run", target, "--dry-run", "--config", "studies=demo").stdout
    assert f"output: {target}" in printed


def test_score_prints_the_released_fields_and_figures(here):
    files = {
        "mine": {1: "a dog runs", 2: "a cat", 3: "a cat"},
        "theirs": {1: "dog", 2: "cats", 3: "a bird"},
        "references": {1: "A dog runs.", 2: "A cat sits.", 3: "A bird sings."},
    }
    for name, captions in files.items():
        records = [{"image_id": image, "caption": text} for image, text in captions.items()]
        (here.folder / f"{name}.json").write_text(json.dumps(records))
    command = ["capstudy", "score", "mine.json", "theirs.json", "--references", "references.json"]
    command += ["--baseline", "theirs", "--training", "references.json", "--metrics", "bleu"]

    options = ["--format", "json", "--per-image", "each.csv"]
    whole = json.loads(here.call(*command, *options, merge=False).stdout)
    about = {"images": 3, "reference_images": 3, "baseline": "theirs", "not_computed": {}}
    assert {key: whole[key] for key in about} == about
    assert whole["signature"].startswith(f"capstudy:{capstudy.__version__}|")
    mine = whole["systems"][0]
    assert mine["name"] == "mine"
    assert (mine["unique"], mine["seen_in_training"]) == pytest.approx((200 / 3, 100 / 3))
    assert mine["scores"]["bleu_1"] == pytest.approx(64.41234)
    assert mine["intervals"]["bleu_1"] == pytest.approx([30.32653, 100])
    test = mine["against_baseline"]["bleu_1"]
    assert test["delta"] == pytest.approx(42.92448)
    assert {"low", "high", "p_value"} <= test.keys()
    with (here.folder / "each.csv").open(encoding="utf-8") as file:
        first = next(csv.DictReader(file))
    assert (first["system"], first["image_id"]) == ("mine", "1")
    assert float(first["bleu_1"]) == pytest.approx(100)

    printed = here.call(*command, "--format", "csv", merge=False).stdout
    row = next(csv.DictReader(printed.splitlines()))
    assert float(row["bleu_1"]) == mine["scores"]["bleu_1"]
    ends = ["low", "high", "delta", "delta_low", "delta_high", "p"]
    columns = ["system", "unique", "seen_in_training", "images", "signature", "notes"]
    assert {*columns, *(f"bleu_1_{end}" for end in ends)} <= row.keys()
