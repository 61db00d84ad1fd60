"""A study resolved against its data: all that the rules need to know."""

import math
import re
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field

from capstudy.data.manifest import DatasetManifest, read_manifest, scenes_manifest
from capstudy.data.ratings import RatingFiles, find_ratings
from capstudy.data.settings import SplitSettings
from capstudy.errors import InputError
from capstudy.features.settings import BackboneSettings
from capstudy.store.fingerprint import file_digests, fingerprint
from capstudy.study.claims import Claim, stated_claims
from capstudy.study.downloads import downloaded, known_downloads
from capstudy.study.human import RoundSettings
from capstudy.study.model import Study
from capstudy.study.revisions import REVISIONS
from capstudy.study.submission import ImageFolder, image_folders
from capstudy.systems.external.results import ExternalResults, admit
from capstudy.systems.neural.architectures import CONTROL, SYSTEMS, Paper

FEATURES_FOLDER = Path("results/_features")
_IMAGES_A_SHARD = 1024
_MOST_OF_A_DATA_SET = 16
# With more, a job on the features of a held-out split would spend most of its time on starting.
_MOST_OF_A_SPLIT = 4


def shard_count(images: int, most: int = _MOST_OF_A_DATA_SET) -> int:
    """A function of the data alone, so that no setting can change it and redo the work.

    A shard's name does not say how many there are, so a change here needs new revisions.
    """
    return min(math.ceil(images / _IMAGES_A_SHARD), most)


class Extraction(BaseModel, frozen=True):
    """A backbone's pass over the photographs, shared by every study that asks for the same."""

    backbone: BackboneSettings
    # Stands for the backbone's weights and the extraction code, in folder names and in params.
    key: str
    # The side of the grid of regions; 0 if only vectors are stored.
    grid: int

    def folder(self, photographs: str) -> Path:
        return FEATURES_FOLDER / photographs / self.key / f"grid-{self.grid}"


class Plan(BaseModel, frozen=True, serialize_by_alias=True):
    name: str
    study: Study
    manifest: DatasetManifest = Field(alias="survey")
    # `frozen` and `frozen-regions` are the backbone's; `whole` and `regions`, the detector's.
    extractions: dict[str, Extraction]
    # The folder given with `--config data=`, kept for later runs.
    remembered_data: str | None = None
    # Systems that came as a results file. They have test captions and nothing else.
    outside: dict[str, ExternalResults] = {}
    ratings: RatingFiles | None = None
    submission: dict[str, ImageFolder] = {}
    claims: dict[str, Claim] = {}

    @property
    def systems(self) -> list[str]:
        """The rows of the study's tables: every system with a caption for each test image."""
        control = [CONTROL] if CONTROL in self.study.reranked else []
        whole = [name for name in self.outside if name not in self.partial]
        return list(dict.fromkeys([*self.study.systems, *control, *whole]))

    def of_paper(self, paper: Paper) -> list[str]:
        """The study's systems of one paper; then, if there are any, the outside systems."""
        own = [name for name in self.systems if self.study.paper(name) == paper]
        return [*own, *(name for name in self.systems if name in self.outside)] if own else []

    @property
    def rounds(self) -> dict[str, RoundSettings]:
        """The rounds of human evaluation that have a system to judge, with their systems named."""
        return {
            name: settings.model_copy(update={"systems": tuple(judged)})
            for name, settings in self.study.human.rounds.items()
            if settings and (judged := settings.judged(self.systems))
        }

    def comparable_systems(self, partial: str) -> list[str]:
        """Every system that has all the test images that this outside one has."""
        return [*self.systems, *self.outside[partial].peers]

    @property
    def partial(self) -> list[str]:
        """The outside systems that lack some test images. Each has a table of its own."""
        return [name for name, results in self.outside.items() if not results.complete]

    @property
    def captioned(self) -> list[str]:
        """Every name that may have a file under captions/."""
        return [*self.systems, *self.partial, *self.study.neural, *self.study.reranked]

    @property
    def feature_shards(self) -> int:
        return shard_count(self.manifest.size)

    def shards(self, split: str) -> int:
        return shard_count(self.manifest.counts[split], _MOST_OF_A_SPLIT)

    def shard_rows(self, split: str, shard: int, images: int) -> slice:
        """A shard's rows, of a split that has `images` once the unreadable ones are left out."""
        shards = self.shards(split)
        return slice(shard * images // shards, (shard + 1) * images // shards)

    def shard_files(self, channel: str) -> list[str]:
        folder = self.extractions[channel].folder(self.manifest.photographs)
        part = "regions" if channel.endswith("regions") else "vectors"
        return [
            f"{folder}/shard-{shard}.{part}.safetensors" for shard in range(self.feature_shards)
        ]

    def labels(self) -> list[str]:
        """What every table and figure of this study must say about it."""
        backbones = [self.study.backbone, self.study.detector_backbone]
        untrained = any(b.is_random for b in backbones)
        return [
            *(["synthetic scenes"] if self.study.data.scenes else []),
            *(["backbone without pretrained weights"] if untrained else []),
        ]


def make_plan(name: str, study: Study, data: str | None, earlier: dict[str, Any]) -> Plan:
    """`data` is the `--config data=` folder, and `earlier` the record of the study's last plan."""
    if data and study.data.scenes:
        raise InputError(f"The study {name} draws its own scenes, so data= cannot be used with it.")
    known = [*SYSTEMS, *study.systems, *study.neural, *(own.name for own in study.outside)]
    claims = stated_claims(study.claims, known)
    written = earlier.get("study", {}).get("data", {})
    if not data and (written.get("name"), written.get("path")) == (
        study.data.name,
        study.data.path,
    ):
        data = earlier["remembered_data"]
    if study.data.scenes:
        found = scenes_manifest(study.data, study.split, REVISIONS["scenes"])
    elif data or study.data.path or study.data.name in known_downloads():
        path = data or study.data.path or str(downloaded(study.data.name))
        found = read_manifest(
            study.data.model_copy(update={"path": path}), _split(study, Path(path))
        )
    else:
        raise InputError(
            f"The study {name} needs the data set {study.data.name}. "
            f"Point at your copy: --config studies={name} data=PATH"
        )
    plan = Plan(
        name=name,
        study=study,
        survey=found,
        extractions=_extractions(study, found.photographs, earlier),
        remembered_data=data,
        outside=admit(study, found),
        ratings=find_ratings(found.root),
        submission=image_folders(study.submission, found.root) if study.submission else {},
        claims=claims,
    )
    for round_name, settings in plan.rounds.items():
        if lacking := [system for system in settings.systems or () if system in plan.partial]:
            raise InputError(
                f"human.rounds.{round_name}: {lacking[0]} lacks some test images; leave it out."
            )
    return plan


def _split(study: Study, data: Path) -> SplitSettings:
    """COCO comes without Karpathy's split, so that is fetched unless it lies with the data."""
    wanted = (study.data.name, study.split.method, study.split.file) == (
        "coco2014",
        "karpathy",
        None,
    )
    patterns = (depth + "dataset_*.json" for depth in ("", "*/", "*/*/"))
    if wanted and data.is_dir() and not any(any(data.glob(pattern)) for pattern in patterns):
        return study.split.model_copy(
            update={"file": str(downloaded("karpathy") / "dataset_coco.json")}
        )
    return study.split


def _extractions(study: Study, photographs: str, earlier: dict[str, Any]) -> dict[str, Extraction]:
    """Choose the passes that supply the study's frozen features.

    A pass that stores regions stores vectors too. Vectors come from the pass that they came from
    before, so that adding a system that needs regions retrains no other system.
    """
    detector = study.detector_backbone
    regions = Extraction(backbone=detector, key=_key(detector), grid=study.detector.grid)
    attended = Extraction(
        backbone=study.backbone, key=_key(study.backbone), grid=study.attention_grid
    )
    needed = {attended.key: attended.grid} if "frozen-regions" in study.channels else {}
    if study.uses_detector and study.detector.mode == "frozen":
        needed[regions.key] = regions.grid
    chosen = {"regions": regions, "frozen-regions": attended}
    for channel, backbone in [("frozen", study.backbone), ("whole", detector)]:
        key = _key(backbone)
        begun = {
            int(shard.parent.name.removeprefix("grid-"))
            for shard in (FEATURES_FOLDER / photographs / key).glob("grid-*/shard-*")
        }
        before = earlier.get("extractions", {}).get(channel, {})
        if before.get("key") == key and before["grid"] in begun:
            grid = before["grid"]
        else:
            grid = min(begun, default=needed.get(key, 0))
        chosen[channel] = Extraction(backbone=backbone, key=key, grid=grid)
    return chosen


def _key(backbone: BackboneSettings) -> str:
    """A local folder counts by its contents, so it may be moved."""
    contents = []
    if backbone.folder:
        folder = Path(backbone.folder)
        files = sorted([*folder.glob("*.safetensors"), *folder.glob("*.json")])
        if not backbone.is_random and not any(file.suffix == ".safetensors" for file in files):
            raise InputError(f"backbone.folder: {folder} holds no .safetensors file of weights.")
        contents = file_digests(files, FEATURES_FOLDER / "digests.json")
    settings = backbone.model_dump(exclude={"folder"})
    readable = re.sub(r"[^A-Za-z0-9]+", "-", backbone.name).strip("-")
    return f"{readable}-{fingerprint(settings, contents, REVISIONS['features'])}"
