"""The files and models that a study's metrics read, with their digests as the run began."""

import re
from collections.abc import Sequence
from pathlib import Path

from pydantic import BaseModel

from capstudy.data.manifest import DatasetManifest
from capstudy.data.needs import Users
from capstudy.data.objects import find_instances, read_objects
from capstudy.data.ratings import CROWDFLOWER_RATINGS, RatingFiles, find_ratings
from capstudy.errors import InputError
from capstudy.metrics.info import MetricInfo
from capstudy.metrics.models import chosen_models
from capstudy.store.cache import digests_file
from capstudy.store.fingerprint import file_digests
from capstudy.store.format import Format
from capstudy.study.downloads import instances_folder
from capstudy.study.model import Study

# The record has `commits`: for each role, its model's commit on the hub, or nothing for a folder.
FETCHED = Format("metric-models", 1)
# commits, as above; objects: the names of each image's objects, if a metric needs them.
PREPARED = Format("metric-inputs", 1)


class MetricInputs(BaseModel, frozen=True):
    # For each role in use: a hub model's name, or a folder's digest.
    models: dict[str, str] = {}
    # Each of these gives a file's digest by its path.
    objects: dict[str, str] = {}
    synonyms: dict[str, str] = {}
    own_ratings: dict[str, str] = {}
    crowdflower: RatingFiles | None = None

    @property
    def contents(self) -> dict[str, object]:
        """Everything here that scores depend on, for a rule's params.

        The files' paths are left out, so that moving a file re-runs nothing.
        """
        files = {"objects": [*self.objects.values()], "synonyms": [*self.synonyms.values()]}
        return {
            name: digests for name, digests in {"models": self.models, **files}.items() if digests
        }


def find_metric_inputs(
    study: Study, manifest: DatasetManifest, plugins: Sequence[MetricInfo]
) -> MetricInputs:
    """Find and digest the files and models that a study's metrics read."""
    evaluation, models, root = study.evaluation, {}, manifest.root
    of_objects = [metric.name for metric in plugins if metric.needs_objects]
    needs_objects = Users([*["chair"] * study.computes("chair"), *of_objects])
    for role in study.model_roles:
        model = chosen_models(evaluation.models)[role]
        source = model.hub_model.pin() if model.hub_model.is_folder else model.source
        models[role] = str(model._replace(source=source))
        if role == "siglip" and _is_siglip_2(model.source):
            models[role] += ", reading small letters"
    objects = _digests("objects", evaluation.objects) if needs_objects else {}
    if needs_objects and not objects:
        objects = _digests("objects", *map(str, find_instances(instances_folder(root))))
    if needs_objects and not objects:
        raise InputError(
            f"{needs_objects.need('the objects in each image')}, and {root} holds no "
            "instances_*.json of COCO's. Name a file of them as evaluation.objects."
        )
    is_unreferenced = study.computes("chair") and not manifest.has_references
    if is_unreferenced and read_objects(objects).are_instances:
        raise InputError(
            "chair needs references beside COCO's instances, because it counts the objects that "
            "they name as true. Give the captions as `path` under `data`."
        )
    return MetricInputs(
        models=models,
        objects=objects,
        synonyms=_digests("synonyms", evaluation.synonyms) if study.computes("chair") else {},
        own_ratings=_digests("ratings", evaluation.ratings),
        crowdflower=find_ratings(root, CROWDFLOWER_RATINGS) if study.language.is_english else None,
    )


def _is_siglip_2(source: str) -> bool:
    """Tell whether a model is SigLIP 2, whose tokenizer is Gemma's and keeps capitals."""
    tokenizer = Path(source, "tokenizer_config.json")
    settings = tokenizer.read_text(encoding="utf-8") if tokenizer.is_file() else source
    return bool(re.search("Gemma|[Ss]iglip2", settings))


def _digests(key: str, *names: str | None) -> dict[str, str]:
    files = [Path(name).expanduser() for name in names if name]
    for file in (file for file in files if not file.is_file()):
        raise InputError(f"evaluation.{key}: there is no file {file}.")
    digests = file_digests(files, digests_file(files[0].parent)) if files else []
    return dict(zip(map(str, files), digests, strict=True))
