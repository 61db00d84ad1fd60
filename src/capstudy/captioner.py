"""The public way to caption photographs with a study's trained systems."""

import os
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import torch

from capstudy.data.stored import IMAGES
from capstudy.errors import InputError, first_few, suggestion
from capstudy.features.detector.labels import likeliest_words, read_attributes
from capstudy.features.image_files import find_images
from capstudy.pipeline import needs
from capstudy.pipeline.captions import Pipeline
from capstudy.store.atomic import StrPath
from capstudy.store.fingerprint import file_digest
from capstudy.store.tables import read_table
from capstudy.study.run import saved_plan

# Each paper's own pick, so that no test score chooses the default.
_PREFERRED = ("lstm-a3", "d-me+dmsm")
_AT_ONCE, _WORDS = 2048, 10


@dataclass(frozen=True)
class Caption:
    photograph: Path
    text: str
    # If asked for: the detector's likeliest words, function words aside, with their probabilities.
    words: dict[str, float] | None = None
    # If the study has this very photograph: its id there.
    image_id: str | None = None


class Captioner:
    """One trained system of the study in `results/<study>`. `device` is cpu, or cuda."""

    def __init__(
        self,
        study: str,
        system: str | None = None,
        *,
        results: StrPath = "results",
        device: str | None = None,
    ) -> None:
        self._study, self._folder = saved_plan(study, results).study, Path(results, study)
        able = self._study.portable
        self.system = system or next((name for name in (*_PREFERRED, *able) if name in able), "")
        if self.system not in able:
            raise InputError(
                f"'{self.system}' is not among the systems of {study} that need only a "
                f"photograph; {suggestion(self.system, able)}"
            )
        self._require(["data/images.parquet", *needs.files(self._study, self.system)])
        if device not in (None, "cpu", *(["cuda"] if torch.cuda.is_available() else [])):
            raise InputError(f"torch has no device '{device}' here; choose cpu.")
        chosen = torch.device(device or ("cuda" if torch.cuda.is_available() else "cpu"))
        self._pipeline = Pipeline(self._study, self._folder, self.system, chosen)

    def caption(
        self,
        photographs: StrPath | Iterable[StrPath],
        *,
        words: bool = False,
        skip_unreadable: bool = False,
    ) -> list[Caption]:
        """Of files and folders. Each call loads the models, so give it many at once."""
        if words and not self._study.uses_detector:
            raise InputError("No system of this study uses the word detector, so it has none.")
        self._require([needs.DETECTOR, "detector/words.json"] if words else [])
        given = [photographs] if isinstance(photographs, str | os.PathLike) else photographs
        paths = find_images(given, skip_unreadable)
        # 1-NN's choice is seeded by the id, so a photograph of the study must keep its own.
        known: dict[str, dict[str, str]] = defaultdict(dict)
        for row in read_table(self._folder / "data/images.parquet", IMAGES).itertuples():
            known[row.digest][Path(row.path).name] = row.image_id
        captions = []
        for start in range(0, len(paths), _AT_ONCE):
            part = {path: file_digest(path) for path in paths[start : start + _AT_ONCE]}
            ids = {
                path: known[digest].get(path.name, min(known[digest].values(), default=None))
                for path, digest in part.items()
            }
            keys = {path: ids[path] or digest for path, digest in part.items()}
            found = self._describe({key: path for path, key in keys.items()}, words)
            captions += [Caption(path, *found[key], ids[path]) for path, key in keys.items()]
        return captions

    def _describe(
        self, photographs: dict[str, Path], words: bool
    ) -> dict[str, tuple[str, dict[str, float] | None]]:
        features = self._pipeline.features(photographs, {"attributes"} if words else set())
        texts = self._pipeline.caption(photographs, features)
        if not words:
            return {key: (texts[key], None) for key in photographs}
        names = read_attributes(self._folder / "detector/words.json")
        detected = likeliest_words(features["attributes"], names, _WORDS)
        return {key: (texts[key], own) for key, own in zip(photographs, detected, strict=True)}

    def _require(self, files: list[str]) -> None:
        if missing := [file for file in files if not (self._folder / file).exists()]:
            raise InputError(f"{self._folder} lacks {first_few(missing, 3)}. Run the study first.")
