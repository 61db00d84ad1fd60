"""Random weights and data in the shapes of the COCO studies, or shrunk for a rehearsal."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch
from numpy.typing import NDArray
from PIL import Image

from capstudy.data.stored import SplitCaptions
from capstudy.features.backbones.model_types import is_siglip
from capstudy.features.settings import BackboneSettings
from capstudy.store.paths import StudyPaths
from capstudy.study.files import load_study
from capstudy.study.model import Study
from capstudy.systems.assembly import Systems
from capstudy.systems.context import Context
from capstudy.systems.neural.corpus import Corpus
from capstudy.systems.neural.models import ModelConfig
from capstudy.systems.neural.system import NeuralSystem
from capstudy.text.vocabulary import Vocabulary

CAPTIONS_AN_IMAGE = 5
# The width of each backbone's image vector, and the number of channels of its regions.
_WIDTHS = {"vgg16": (4096, 512), "googlenet": (1024, 1024), "resnet152": (2048, 2048)}
_SIGLIP_WIDTHS = 768, 768
_SMALL = {
    "backbone": {"source": "builtin", "name": "small"},
    "detector.backbone": None,
    "detector.image_size": 64,
    "detector.words": 20,
    "attention_grid": 2,
    "dmsm.width": 16,
    "d_lstm.n_best": {"size": 10, "beam": 4},
    "transformer.layers": 1,
    "transformer.encoder_layers": 1,
} | {
    f"{block}.{setting}": value
    for block in ("mrnn", "lstm", "d_lstm", "transformer")
    for setting, value in {"embedding": 16, "hidden": 16, "training.batch_size": 16}.items()
}


@cache
def _study(name: str, small: bool) -> Study:
    return load_study(name, _SMALL if small else None)


@dataclass(frozen=True)
class StandIns:
    """Makes stand-in data and models. All steps share the photographs and models in `folder`."""

    folder: Path
    small: bool

    def study(self, name: str) -> Study:
        return _study(name, self.small)

    def systems(self, study: str) -> Systems:
        return Systems(Context(self.study(study), StudyPaths(study)))

    def network(self, study: str, name: str) -> NeuralSystem:
        return self.systems(study).of(NeuralSystem)[name]

    @property
    def words(self) -> list[str]:
        """A vocabulary of COCO's size: about this many training words occur five times."""
        return [f"w{number}" for number in range(50 if self.small else 8800)]

    def captions(self, images: int) -> SplitCaptions:
        """Return random captions that follow Zipf's law and have about COCO's mean length, 10.5."""
        random, words = np.random.default_rng(images), np.array(self.words)
        lengths = 8 + random.poisson(2.5, images * CAPTIONS_AN_IMAGE)
        shares = 1 / np.arange(1, len(words) + 1)
        drawn = random.choice(words, lengths.sum(), p=shares / shares.sum())
        texts = list(map(" ".join, np.split(drawn, np.cumsum(lengths)[:-1])))
        ids = np.arange(images).repeat(CAPTIONS_AN_IMAGE).astype(str)
        return SplitCaptions(pd.DataFrame({"image_id": ids, "caption": texts, "tokens": texts}))

    def features(self, study: str, name: str, images: int) -> NDArray[Any]:
        """Return random features in the shape of the study's stored features of that name."""
        settings, random = self.study(study), np.random.default_rng(0)
        if name in ("attributes", "oracle", "detected"):
            chances = random.random((images, settings.detector.words), np.float32) ** 30
            return chances if name == "attributes" else (chances > 0.7).astype(np.float32)
        backbone = (
            settings.image_backbone if name.startswith("frozen") else settings.detector_backbone
        )
        widths = _WIDTHS.get(backbone.name.partition(".")[0], _SIGLIP_WIDTHS)
        vector, channels = (16, 16) if self.small else widths
        if not name.endswith("regions"):
            return random.random((images, vector), np.float32)
        cells = (settings.detector.grid if name == "regions" else settings.attention_grid) ** 2
        return random.random((images, cells, channels), np.float32).astype(np.float16)

    def captioner(
        self, study: str, name: str, images: int, device: torch.device
    ) -> tuple[ModelConfig, Corpus]:
        system = self.network(study, name)
        inputs = {
            kind: self.features(study, feature, images) for kind, feature in system.inputs.items()
        }
        sizes = {kind: rows.shape[-1] for kind, rows in inputs.items()}
        config = ModelConfig.model_validate(
            {
                "system": system.base,
                "network": system.network(),
                "sizes": sizes,
                "words": self.words,
            }
        )
        return config, Corpus(self.captions(images), inputs, Vocabulary(self.words), device)

    def photographs(self, count: int) -> list[Path]:
        """Return `count` paths that cycle through sixteen JPEG files of COCO's usual size."""
        paths = [self.folder / f"{number}.jpg" for number in range(16)]
        for number, path in enumerate(paths):
            if not path.exists():
                blotches = np.random.default_rng(number).integers(256, size=(60, 80, 3), dtype="u1")
                size = (80, 60) if self.small else (640, 480)
                Image.fromarray(blotches).resize(size).save(path, quality=95)
        return [paths[number % len(paths)] for number in range(count)]

    def backbone(self, settings: BackboneSettings) -> BackboneSettings:
        if is_siglip(settings):
            return settings.model_copy(update={"folder": str(self.siglip())})
        return settings.without_weights()

    def siglip(self) -> Path:
        """Return a folder with a random model of the size of siglip-base-patch16-224."""
        import transformers

        if not (folder := self.folder / "siglip").exists():
            sizes = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
            towers = dict.fromkeys(["text_config", "vision_config"], sizes) if self.small else {}
            tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *self.words]
            vocabulary = {token: number for number, token in enumerate(tokens)}
            torch.manual_seed(0)
            transformers.logging.disable_progress_bar()
            for part in (
                transformers.BertTokenizer(vocab=vocabulary, model_input_names=["input_ids"]),
                transformers.SiglipImageProcessor(),
                transformers.SiglipModel(transformers.SiglipConfig(**towers)),
            ):
                part.save_pretrained(folder.with_suffix(".partial"))
            folder.with_suffix(".partial").rename(folder)
        return folder
