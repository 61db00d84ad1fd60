"""The forward passes. They are in float32 on any device, so that stored vectors may be mixed."""

import logging
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from PIL.Image import Image
from safetensors import SafetensorError
from torch import Tensor
from torchvision.transforms.functional import center_crop, resize

from capstudy.errors import InputError
from capstudy.features.batches import in_batches, pixel_batches
from capstudy.hub import cached_revision, from_hub
from capstudy.metrics.embeddings.cache import Encoded, Vectors
from capstudy.metrics.embeddings.pieces import pieces
from capstudy.metrics.models import READ_WHOLE, Model
from capstudy.training.device import available_device, full_float32

log = logging.getLogger(__name__)

_IMAGE_TEXT = ("siglip", "clip")
_PREFIXES = {"clip": "A photo depicts "}
TEXTS_A_BATCH = {"cpu": 16, "cuda": 256}


class Network:
    """A loaded model that encodes images and texts.

    `device` takes the values of `compute.device`. On a node with no GPU, the model runs on the CPU.
    """

    def __init__(self, chosen: Model, device: str) -> None:
        self.role, self.name, self.commit = chosen.role, chosen.source, chosen.commit or ""
        name, layer, self.device = self.name, chosen.layer, available_device(device)
        config = self._load(transformers.AutoConfig)
        self.commit = self.commit or cached_revision(name) or ""
        self._check(config, layer)
        if layer is not None:
            # The layers above the one that is read are neither loaded nor run.
            config.num_hidden_layers = layer
        formats = {"use_safetensors": True} if chosen.hub_model.is_folder else {}
        model, report = self._load(
            transformers.AutoModel,
            config=config,
            dtype=torch.float32,
            output_loading_info=True,
            **formats,
        )
        if absent := sorted(key for key in report["missing_keys"] if "pooler" not in key):
            raise InputError(f"The model '{name}' lacks weights, such as {absent[0]}.")
        self.model = model.to(self.device).eval()
        # BERTScore gives RoBERTa's first word the leading space that every other word has.
        spaced = self.role == "bertscore" and config.model_type == "roberta"
        options = {"add_prefix_space": True} if spaced else {}
        self.tokenizer = self._load(transformers.AutoTokenizer, **options)
        positions = config.get_text_config().max_position_embeddings
        # RoBERTa and MPNet number their positions from after the padding token's id.
        unused = getattr(getattr(model, "embeddings", None), "padding_idx", -1) + 1
        self.window = min(self.tokenizer.model_max_length, positions - unused)
        if self.role in _IMAGE_TEXT:
            # SigLIP and CLIP were trained on Pillow's resizing, which differs a little from
            # torchvision's.
            self.processor = self._load(transformers.AutoImageProcessor, backend="pil")
        log.info("Loaded %s on the %s. It reads %d tokens.", name, self.device, self.window)

    def images(self, paths: Sequence[Path]) -> Iterator[Encoded]:
        for pixels in pixel_batches(in_batches(paths, self.device), self._pixels):
            with torch.inference_mode(), full_float32():
                output = self.model.get_image_features(pixel_values=pixels.to(self.device))
            yield from (Encoded(vector[None]) for vector in self._unit(output.pooler_output))

    def _pixels(self, image: Image) -> Tensor:
        if self.role == "clip":
            # CLIP's own code rounds the crop's offset, whereas transformers rounds it down.
            side = self.processor.crop_size["height"]
            image = center_crop(resize(image, side, self.processor.resample), side)
        return self.processor(images=image, return_tensors="pt")["pixel_values"][0]

    def texts(self, texts: Sequence[str]) -> Iterator[Encoded]:
        """Encode texts. A long text that is read whole gets the weighted mean of its pieces.

        SigLIP's mean keeps its length, so that its cosine with an image is the mean of the pieces'.
        """
        if self.role not in READ_WHOLE:
            yield from self._windows(texts)
            return
        divided = [pieces(text, self._fits) for text in texts]
        encoded = self._windows([piece for parts in divided for piece in parts])
        for parts in divided:
            vectors = [next(encoded).vectors for _ in parts]
            if len(parts) == 1:
                yield Encoded(vectors[0])
                continue
            mean = np.average(vectors, 0, list(map(self._length, parts))).astype(np.float32)
            yield Encoded(mean if self.role == "siglip" else mean / np.linalg.norm(mean))

    def _length(self, text: str) -> int:
        return len(self.tokenizer(text, verbose=False)["input_ids"])

    def _fits(self, text: str) -> bool:
        return self._length(text) <= self.window

    def _windows(self, texts: Sequence[str]) -> Iterator[Encoded]:
        """Encode each text as far as the model's window reaches."""
        size = TEXTS_A_BATCH[self.device.type]
        for start in range(0, len(texts), size):
            batch = [_PREFIXES.get(self.role, "") + text for text in texts[start : start + size]]
            lengths = list(map(len, self.tokenizer(batch, verbose=False)["input_ids"]))
            inputs = self.tokenizer(
                batch,
                # SigLIP was trained on texts padded to its window, and reads the last position.
                padding="max_length" if self.role == "siglip" else "longest",
                padding_side="right",
                truncation=True,
                max_length=self.window,
                return_tensors="pt",
            )
            for vectors, length in zip(self._unit(self._forward(inputs)), lengths, strict=True):
                yield Encoded(vectors[:length], length > self.window)

    @torch.inference_mode()
    @full_float32()
    def _forward(self, inputs: Any) -> Tensor:
        """Encode texts as (texts, tokens, width) for BERTScore, and otherwise (texts, 1, width)."""
        inputs = inputs.to(self.device)
        if self.role in _IMAGE_TEXT:
            return self.model.get_text_features(**inputs).pooler_output[:, None]
        states = self.model(**inputs).last_hidden_state
        if self.role == "bertscore":
            return states
        # A sentence's vector has the direction of its tokens' mean.
        return (states * inputs["attention_mask"][..., None]).sum(dim=1, keepdim=True)

    def _unit(self, vectors: Tensor) -> Vectors:
        if not vectors.isfinite().all():
            raise InputError(f"The model '{self.name}' gives vectors that are not finite.")
        return torch.nn.functional.normalize(vectors, dim=-1).cpu().numpy()

    def _check(self, config: Any, layer: int | None) -> None:
        found, has_towers = config.model_type, hasattr(config, "vision_config")
        if self.role in _IMAGE_TEXT:
            if found != self.role:
                raise InputError(f"'{self.name}' is a {found} model, not a {self.role} model.")
        elif has_towers or not hasattr(config, "max_position_embeddings"):
            raise InputError(f"'{self.name}' is a {found} model, not a text encoder such as BERT.")
        elif layer is not None and layer > config.num_hidden_layers:
            raise InputError(f"'{self.name}' has {config.num_hidden_layers} layers, not {layer}.")

    def _load(self, kind: Any, **options: Any) -> Any:
        transformers.logging.disable_progress_bar()
        verbosity = transformers.logging.get_verbosity()
        # transformers would otherwise list every weight that is left unused on purpose.
        transformers.logging.set_verbosity_error()
        try:
            return from_hub(kind, self.name, self.commit or None, **options)
        except (OSError, RuntimeError, ValueError, KeyError, SafetensorError) as error:
            cause = str(error).strip().partition("\n")[0][:200]
            raise InputError(
                f"The model '{self.name}' cannot be loaded ({cause}).\nCheck its name, or give the "
                "folder of a local copy: --model in `capstudy score`, evaluation.models in a study."
            ) from None
        finally:
            transformers.logging.set_verbosity(verbosity)
