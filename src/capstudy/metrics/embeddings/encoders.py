"""A pretrained model's vectors of images and texts.

The network is loaded only when a vector is not in the cache yet.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

import numpy as np

from capstudy.data.photographs import picture_digests
from capstudy.errors import require_package
from capstudy.metrics.embeddings.cache import Encoded, VectorCache, Vectors
from capstudy.metrics.models import READ_WHOLE, Model
from capstudy.store.cache import cache_folder
from capstudy.store.fingerprint import fingerprint
from capstudy.store.progress import progress

if TYPE_CHECKING:
    from capstudy.metrics.embeddings.networks import Network

Item = TypeVar("Item")

# Raise a role's number from 1 when a change to the code alters its vectors, so that stored vectors
# are not reused.
_REVISIONS = {"clip": 2}
_ITEMS_A_PART = 256


class Encoder:
    """Computes and caches a model's vectors.

    An image is identified by its file's contents, whatever its name, and a text by its characters.
    """

    def __init__(self, model: Model, device: str = "auto") -> None:
        self.model, self.device = model, device
        self._caches: dict[str, VectorCache] = {}
        self._digests: dict[Path, str] = {}

    @cached_property
    def _known_revision(self) -> str | None:
        return self.model.hub_model.known_revision()

    @property
    def revision(self) -> str:
        """The hub's commit, or the folder's digest. The model is fetched if neither is known."""
        return self._known_revision or self.network.commit

    @property
    def label(self) -> str:
        """How a signature names the model."""
        source = "folder" if self.model.hub_model.is_folder else self.model.source
        return str(self.model._replace(source=source, commit=self.revision[:12]))

    @cached_property
    def network(self) -> "Network":
        require_package("torch", f"The model {self.model.source}")
        from capstudy.metrics.embeddings.networks import Network

        commit = None if self.model.hub_model.is_folder else self._known_revision
        return Network(self.model._replace(commit=commit), self.device)

    def digests(self, paths: Sequence[Path]) -> list[str]:
        new = [path for path in dict.fromkeys(paths) if path not in self._digests]
        self._digests.update(zip(new, picture_digests(new), strict=True))
        return [self._digests[path] for path in paths]

    def new_images(self, paths: Sequence[Path]) -> list[Path]:
        """List the files that have no stored vector, without loading the network."""
        keys = dict(zip(paths, self.digests(paths), strict=True))
        if not self._known_revision:
            return list(keys)
        lacking = self._cache("images").lacking(list(keys.values()))
        return [path for path, key in keys.items() if key in lacking]

    def store_images(self, paths: Sequence[Path]) -> None:
        self._store("images", self.digests(paths), paths, lambda new: self.network.images(new))

    def store_texts(self, texts: Sequence[str]) -> None:
        # Texts of like length share a batch, which then needs little padding.
        texts = sorted(set(map(self._as_read, texts)), key=lambda text: (len(text), text))
        self._store("texts", self._keys(texts), texts, lambda new: self.network.texts(new))

    def images(self, paths: Sequence[Path]) -> Vectors:
        """Read the stored vectors of these images: (images, width)."""
        return np.concatenate(self._cache("images").read(self.digests(paths)))

    def texts(self, texts: Sequence[str]) -> list[Vectors]:
        """Read each text's stored vectors: (1, width), or for BERTScore (tokens, width)."""
        return self._cache("texts").read(self._keys(texts))

    def too_long(self, texts: Sequence[str]) -> list[str]:
        """Select the texts that were cut to fit the model's window. All must be stored already."""
        was_cut = self._cache("texts").was_cut
        return [text for text, key in zip(texts, self._keys(texts), strict=True) if was_cut(key)]

    def _as_read(self, text: str) -> str:
        """Strip a text, and put it in lower case for SigLIP.

        SigLIP and SigLIP 2 were both trained on lower case, but SigLIP 2's tokenizer keeps
        capitals.
        """
        return text.strip().lower() if self.model.role == "siglip" else text.strip()

    def _keys(self, texts: Sequence[str]) -> list[str]:
        return [fingerprint(self._as_read(text)) for text in texts]

    def _cache(self, what: str) -> VectorCache:
        if what not in self._caches:
            role, _, _, layer = self.model
            name = f"{role}-{fingerprint(self.revision, role, layer, _REVISIONS.get(role, 1))}"
            folder = cache_folder() / "vectors" / name / what
            self._caches[what] = VectorCache(folder, allows_cut=role not in READ_WHOLE)
        return self._caches[what]

    def _store(
        self,
        what: str,
        keys: Sequence[str],
        items: Sequence[Item],
        encode: Callable[[list[Item]], Iterator[Encoded]],
    ) -> None:
        cache = self._cache(what)
        lacking = cache.lacking(keys)
        new = {key: item for key, item in zip(keys, items, strict=True) if key in lacking}
        if new:
            encoded = progress(encode(list(new.values())), len(new), f"{self.model.role}, {what}")
            waiting = iter(new)
            while part := list(islice(waiting, _ITEMS_A_PART)):
                cache.add(part, list(islice(encoded, len(part))))
