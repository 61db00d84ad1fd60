"""Every stored path. docs/formats.md says what each file holds."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from capstudy.store.atomic import StrPath

RESULTS = Path("results")
# Judgments and submissions cannot be made again, so they lie outside results/, in folders that no
# rule writes to.
JUDGMENTS, SUBMISSIONS = Path("judgments"), Path("submissions")
# The default folder for the files that `capstudy judge` writes for other tools.
EXPORTS = Path("exports")
# All studies share these folders.
DATA_FOLDER, FEATURES_FOLDER = RESULTS / "_data", RESULTS / "_features"
# The folder for state that lasts only as long as a run, or that is valid only on this machine.
RUN_STATE = Path(".snakemake/capstudy")
FITTED_FILES = "files"


def _path(pattern: str) -> Callable[..., str]:
    """A method that fills in the pattern's fields, in order or by name.

    A field that is not given stays in braces, where a rule takes it for a wildcard.
    """
    wildcards = {field: f"{{{field}}}" for field in re.findall(r"{(\w+)}", pattern)}

    def fill(
        self: "StudyPaths | SharedPaths | BackbonePaths", *values: object, **named: object
    ) -> str:
        fields = wildcards | dict(zip(wildcards, values, strict=False)) | named
        return f"{self.folder}/{pattern.format(**fields)}"

    return fill


class ModelFiles(NamedTuple):
    weights: str
    config: str
    history: str

    @classmethod
    def in_folder(cls, folder: str) -> "ModelFiles":
        return cls(
            f"{folder}/model.safetensors", f"{folder}/model.json", f"{folder}/history.parquet"
        )


class StudyPaths:
    """The paths of one study's files. Without arguments, the paths are the rules' patterns."""

    def __init__(self, study: str = "{study}", results: StrPath = RESULTS) -> None:
        self.results, self.folder = Path(results), f"{results}/{study}"

    plan = _path("plan.json")
    graph = _path("graph.json")
    key = _path("keys/{output}.json")
    attempt = _path("keys/{output}.attempt")
    run = _path("runs/{time}.json")
    log = _path("logs/{job}.log")
    benchmark = _path("benchmarks/{job}.tsv")
    check = _path("checks/{name}")

    images = _path("data/images.parquet")
    thumbnails = _path("data/thumbnails.parquet")
    problems = _path("data/problems.csv")
    vocabulary = _path("data/vocabulary.json")
    human_captions = _path("data/captions.{split}.parquet")
    references = _path("data/references.{split}.parquet")
    references_on = _path("data/references-on-{outside}.{split}.parquet")
    any_references = _path("data/{references}.{split}.parquet")
    coco_references = _path("references/{split}.json")

    features = _path("features/{feature}.{split}.safetensors")
    feature_parts = _path("features/{feature}.{split}.parts")
    attribute_words = _path("detector/words.json")
    detector_precision = _path("detector/precision.json")
    calibration = _path("detector/calibration.safetensors")
    average_precision = _path("detector/average_precision.parquet")
    heat_maps = _path("detector/heat_maps.parquet")

    neighbours = _path("neighbours/{split}.parquet")
    neighbour_thumbnails = _path("neighbours/thumbnails.parquet")
    grid_shard = _path("knn/grid/shard-{shard}.parquet")
    grid = _path("knn/grid.parquet")
    grid_choice = _path("knn/best.json")
    consensus_example = _path("knn/example.parquet")

    fitted_files = _path("models/{variant}/seed-{seed}/" + FITTED_FILES)
    recall = _path("models/{model}/recall.json")
    decodes = _path("decodes/{variant}/{member}.parquet")
    decode_parts = _path("decodes/{variant}/{member}.parts")
    member_perplexity = _path("decodes/{variant}/{member}.perplexity.json")
    perplexity = _path("decodes/{model}/perplexity.json")
    decode_scores = _path("decodes/{variant}/scores.parquet")
    decode_statistics = _path("decodes/{variant}/statistics.parquet")

    n_best = _path("lists/{lists}/{split}/shard-{shard}.parquet")
    reranking_feature = _path("lists/{lists}/{split}/shard-{shard}.{rescorer}.parquet")
    shortlists = _path("rerank/shortlists/{system}/{split}/shard-{shard}.parquet")
    mert_weights = _path("rerank/{system}.json")
    oracle_captions = _path("rerank/ceiling/{lists}.test.json")

    model_check = _path("checks/model.{system}")
    answers = _path("answers/{system}/{split}/shard-{shard}.parquet")
    prompt_choice = _path("answers/{system}/prompt.json")
    answer_faults = _path("answers/{system}/faults.json")

    point_choice = _path("sweeps/{system}.json")

    captions = _path("captions/{system}.{split}.json")
    scores = _path("scores/{system}.{split}.parquet")
    scores_on_all_references = _path("scores/all-references/{system}.{split}.parquet")
    scores_on = _path("scores/on-{outside}/{system}.{split}.parquet")
    validation_scores = _path("scores/validation/{system}.parquet")
    oracle_scores = _path("scores/ceiling/{lists}.test.parquet")
    spice = _path("scores/spice/{references}/{system}.{split}.parquet")
    judge_ratings = _path("scores/model-judge/{system}.{split}.json")
    metric_models = _path("scores/models.json")
    metric_inputs = _path("scores/inputs.{split}.json")
    tool_check = _path("scores/{tool}.checked")

    first_divergence = _path("analysis/partings.json")
    attention_maps = _path("analysis/glances/{variant}.parquet")
    agreement = _path("analysis/agreement.json")
    agreement_with = _path("analysis/agreement-{ratings}.json")
    overlap_scores = _path("analysis/overlap.parquet")
    list_diversity = _path("analysis/list-diversity.parquet")
    group_scores = _path("analysis/groups.parquet")
    ranking = _path("analysis/ranking.json")
    verdicts = _path("analysis/verdicts.json")

    draft_sheet = _path("human/{round}/sheet.json")
    draft_key = _path("human/{round}/key.json")
    model_judgments = _path("human/{round}/model-judgments.json")
    judgments = _path("human/judgments.json")
    submission_shard = _path("submission/{part}/shard-{shard}.json")
    submission = _path("submission/results.zip")
    server_scores = _path("submission/returned.json")

    table = _path("tables/{name}.{suffix}")
    figure = _path("figures/{name}.{suffix}")
    report = _path("report/index.html")
    report_files = _path("report/files")
    edited = _path("edited/{name}")
    for_paper = _path("paper/{name}")

    def model(self, name: str = "{model}", seed: int | str | None = None) -> ModelFiles:
        below = "" if seed is None else f"/seed-{seed}"
        return ModelFiles.in_folder(f"{self.folder}/models/{name}{below}")

    def detector(self, kind: str = "noisy-or") -> ModelFiles:
        """Return the files of the word detector, or of its baseline `whole-image`."""
        return ModelFiles.in_folder(f"{self.folder}/detector/{kind}")


class SharedPaths:
    """The files that studies of the same images share, under the fingerprint of those images."""

    def __init__(self, images: str = "{images}") -> None:
        self.folder = f"{FEATURES_FOLDER}/{images}"
        # Synthetic scenes are drawn into the snapshot of their data.
        self.scenes_snapshot = snapshot = f"{DATA_FOLDER}/scenes-{images}"
        self.scenes, self.scenes_log = f"{snapshot}/scenes", f"{snapshot}/draw_scenes.log"
        self.scene_table = str(snapshot_table(snapshot, "images"))

    checked_images = _path("photographs.parquet")
    job_file = _path("{name}")


class BackbonePaths:
    """The features that one frozen backbone has given, for any images of any study."""

    def __init__(self, backbone: str = "{backbone}", results: StrPath = RESULTS) -> None:
        self.folder = f"{results}/{FEATURES_FOLDER.name}/{backbone}"

    pack = _path("grid-{grid}/pack-{pack}.{part}.safetensors")
    precision = _path("precision.json")
    log = _path("logs/{job}.log")
    benchmark = _path("benchmarks/{job}.tsv")
    check = _path("checks/{name}")


def portable(path: StrPath) -> str:
    """Return a path in the form in which it is stored.

    A path inside the working folder is relative, so that it stays valid in a copy of the folder.
    """
    whole, here = Path(path).expanduser().resolve(), Path.cwd().resolve()
    return str(whole.relative_to(here) if whole.is_relative_to(here) else whole)


def is_shared(file: StrPath) -> bool:
    """Whether studies share a rule's file. A shared file's name says what it was made from."""
    return str(file).startswith((f"{DATA_FOLDER}/", f"{FEATURES_FOLDER}/"))


def comparison_paths(studies: Sequence[str]) -> StudyPaths:
    """Return the paths for the tables and figures of `capstudy compare`.

    The studies' names are joined by commas, which no name contains. The slashes in a substudy's
    name are replaced, because they would put one comparison's folder inside another's.
    """
    return StudyPaths(",".join(studies).replace("/", "~"), RESULTS / "_comparisons")


def answers_folder(results: Path = RESULTS) -> Path:
    """Return the folder that all studies share, with a folder in it for each model's answers."""
    return results / "_answers"


def pack_list(pack: str) -> Path:
    """Return the path of the list of the digests of a pack's images."""
    return FEATURES_FOLDER / "packs" / f"{pack}.json"


def stored_studies(results: StrPath = RESULTS) -> list[str]:
    return [plan.parent.name for plan in sorted(Path(results).glob(StudyPaths("*", ".").plan()))]


def snapshot_table(snapshot: StrPath, name: str) -> Path:
    """Return the path of a snapshot's table: `images`, `problems` or `captions.<split>`."""
    return Path(snapshot, f"{name}.parquet")
