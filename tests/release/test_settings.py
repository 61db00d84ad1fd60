"""The config keys, defaults, packaged studies and targets of release 0.1.0."""

import json
import re
from pathlib import Path

import pytest
import yaml
from graph import CHECKOUT, Workspace
from PIL import Image
from release.released import COSTLY, changes, planned_outputs, read_json, snakemake

HERE = Path(__file__).parent
EVERY_KEY = yaml.safe_load((HERE / "every-key.yaml").read_text())
REQUIRED_ONLY = {
    "data": {"name": "scenes", "scenes": {}},
    "backbone": {"source": "builtin", "name": "small"},
    "systems": ["lstm-a3"],
}
SITE = {
    "studies": ["every-key"],
    "gpu_partition": "accelerated",
    "gpu_resources": {
        "gpu_model": "a100",
        "constraint": "large",
        "qos": "urgent",
        "slurm_account": "lab",
        "slurm_extra": "--nice",
        "gres": "shard:1",
    },
    "max_runtime": 7,
}
TABLES = [
    "attribute_models", "claims", "detector", "example_captions", "human_preference", "human_sets",
    "language_errors", "metric_agreement", "model_comparison", "overlap", "repetition",
    "reranking", "scores", "submission", "sweeps", "user_study",
]  # fmt: skip
FIGURES = [
    "architectures", "attention_maps", "attribute_effect", "attribute_gallery", "beam_size",
    "claims", "consensus_map", "detector", "example_captions", "knn_grid", "overlap_curve",
    "training_curves", "variant_examples",
]  # fmt: skip


def write_birds(folder):
    """Write 20 photographs, with the files that each method of splitting reads."""
    (folder / "photos").mkdir(parents=True)
    parts = ["train"] * 10 + ["val"] * 5 + ["test"] * 5
    rows, karpathy = ["number,shot,remark,part,nest"], []
    for number, part in enumerate(parts):
        name, caption = f"{number}.png", f"A wren on branch {number}."
        Image.new("RGB", (32, 32), (10 * number, 0, 0)).save(folder / "photos" / name)
        rows.append(f"{number},{name},{caption},{part},nest-{number}")
        karpathy.append({"filename": name, "split": part, "sentences": [{"raw": caption}]})
        with (folder / f"{part}.ids").open("a") as ids:
            ids.write(f"{number}\n")
    (folder / "notes.csv").write_text("\n".join(rows) + "\n")
    (folder / "split.json").write_text(json.dumps({"images": karpathy}))
    results = [{"image_id": number, "caption": "a wren"} for number in range(len(parts))]
    (folder.parent / "theirs.json").write_text(json.dumps(results))


@pytest.fixture(scope="module")
def fresh(tmp_path_factory):
    """A working folder from today's `capstudy init`, with a study that sets every key."""
    workspace = Workspace(tmp_path_factory.mktemp("fresh"), "every-key")
    workspace.call("capstudy", "init", ".")
    write_birds(workspace.folder / "birds")
    workspace.write_study(EVERY_KEY)
    return workspace


@pytest.fixture(scope="module")
def dry_run(fresh, tmp_path_factory):
    """What a dry run of that study prints, with every key of config.yaml set too."""
    workspace = fresh.copy(tmp_path_factory.mktemp("site"))
    (workspace.folder / "config/config.yaml").write_text(yaml.safe_dump(SITE))
    return workspace.call("snakemake", "--dry-run", "--cores", "1").stdout


@pytest.fixture(scope="module")
def plans(fresh, tmp_path_factory):
    """The plan.json of that study, and of one that sets only what it must."""
    workspace = fresh.copy(tmp_path_factory.mktemp("plans"))
    workspace.write_study(REQUIRED_ONLY, "defaults")
    names = ["every-key", "defaults"]
    snakemake(Workspace(workspace.folder, ",".join(names)), "metric_agreement")
    return {name: read_json(workspace.folder / "results" / name / "plan.json") for name in names}


def test_every_key_of_a_study_file_is_taken(plans):
    assert changes(EVERY_KEY, plans["every-key"]["study"]) == []


def test_the_defaults_are_the_released_ones(plans):
    released = yaml.safe_load((HERE / "defaults.yaml").read_text())
    assert changes(released, plans["defaults"]["study"]) == []


def test_every_key_of_config_yaml_reaches_the_jobs(dry_run):
    assert "slurm_partition=accelerated" in dry_run
    for key, value in SITE["gpu_resources"].items():
        assert f"{key}={value}" in dry_run
    assert max(map(int, re.findall(r"\bruntime=(\d+)", dry_run))) == SITE["max_runtime"]


def test_the_other_released_values_are_accepted(fresh, tmp_path):
    """Each study extends a packaged one, and takes its data from `--config data=`."""
    workspace = fresh.copy(tmp_path)
    lists = {part: f"{part}.ids" for part in ("train", "val", "test")}
    studies = {
        "flickr8k": ({"method": "official", "limit": 5}, "train"),
        "flickr8k-compared": ({"method": "lists", **lists}, {"ids": "birds/train.ids"}),
        "flickr8k-ensembles": ({"method": "auto"}, "coco-train2014"),
        "coco-devlin": ({"method": "devlin"}, "coco-trainval2014"),
        "coco-yao": (
            {"method": "karpathy", "file": "split.json", "restval": True},
            "karpathy-train-restval",
        ),
    }
    data = {key: value for key, value in EVERY_KEY["data"].items() if key != "path"}
    for parent, (split, trained_on) in studies.items():
        outside = [{"name": "theirs", "results": "theirs.json", "trained_on": trained_on}]
        study = {"extends": parent, "data": data, "split": split, "outside": outside}
        workspace.write_study(study, f"birds-{parent}")
    names = [f"birds-{parent}" for parent in studies]
    config = ["--config", f"studies={','.join(names)}", "data=birds"]
    printed = workspace.call("snakemake", "metric_agreement", "--dry-run", *config).stdout
    wanted = {f"results/{name}/tables/metric_agreement.csv" for name in names}
    assert wanted <= planned_outputs(printed)


def test_init_writes_the_released_profiles_and_the_shipped_studies_keep_their_settings(
    fresh, small
):
    (small.folder / "config/studies/small.yaml").unlink()
    for folder in ("profiles", "slurm"):
        for path in (small.folder / folder).rglob("*"):
            assert (fresh.folder / path.relative_to(small.folder)).exists()
    studies, changed = sorted(small.folder.glob("config/studies/*.yaml")), []
    assert len(studies) == 7
    for path in [small.folder / "config/config.yaml", *studies]:
        released = yaml.safe_load(path.read_text())
        present = yaml.safe_load((CHECKOUT / path.relative_to(small.folder)).read_text())
        assert set(released.pop("systems", [])) <= set(present.get("systems", [])), path.name
        changed += changes(released, present, path.name)
    # The changelog has the upgrade step for these two.
    assert [re.search(r"coco-devlin.*coverage", str(each)) is not None for each in changed] == [
        True
    ] * 2


def test_every_target_keeps_its_name(fresh):
    listed = snakemake(fresh, "--list-target-rules")
    names = set(re.findall(r"^\w+", listed, re.MULTILINE))
    assert {"all", "report", *TABLES, *FIGURES} - names == set()


def test_a_whole_run_writes_every_released_table_and_figure_that_has_contents(dry_run):
    tables = set(TABLES) - {"human_preference", "user_study", "metric_agreement"}
    files = [
        *(f"tables/{name}.{suffix}" for name in tables for suffix in ("csv", "md", "tex")),
        *(f"figures/{name}.{suffix}" for name in FIGURES for suffix in ("csv", "pdf", "png")),
        *(f"captions/{system}.test.json" for system in EVERY_KEY["systems"]),
        *(f"scores/{system}.test.parquet" for system in EVERY_KEY["systems"]),
        "references/test.json",
        "report/index.html",
        "submission/results.zip",
    ]
    assert {f"results/every-key/{file}" for file in files} - planned_outputs(dry_run) == set()


@pytest.mark.parametrize("kind", COSTLY)
def test_a_run_from_nothing_plans_each_kind_of_costly_job(dry_run, kind):
    """Otherwise a stored study could seem to plan none only because these paths have moved."""
    assert any(re.match(COSTLY[kind], path) for path in planned_outputs(dry_run))
