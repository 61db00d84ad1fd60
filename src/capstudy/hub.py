"""The one way to find, pin and load a pretrained model: on the Hugging Face hub, or in a folder.

Planning imports this module, so it imports the hub's library only where that is used.
"""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from pickle import UnpicklingError
from typing import Any, NamedTuple

from capstudy.environment import environment
from capstudy.errors import InputError
from capstudy.store.cache import cache_folder
from capstudy.store.fingerprint import file_digests, fingerprint

NETWORK_SECONDS = 15
# Configurations, vocabularies, chat templates and any code.
_SMALL_FILES = ["*.json", "*.txt", "*.model", "*.tiktoken", "*.jinja", "*.py"]
# The suffixes of the files whose contents identify a model's folder.
_MODEL_FILES = (".safetensors", ".json", ".txt", ".model", ".jinja", ".py")
_SAFE_LOADING = {
    # Anyone may publish a pickle on the hub, so torch reads only tensors, whatever its caller asks.
    "TORCH_FORCE_WEIGHTS_ONLY_LOAD": "1",
    "TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD": "0",
    # transformers would ask a web service to convert .bin weights, even when they are cached.
    "DISABLE_SAFETENSORS_CONVERSION": "1",
}


class HubModel(NamedTuple):
    """A pretrained model on the Hugging Face hub, or in a folder.

    `source` is a name on the hub, or a folder. `asked` is a commit, tag or branch. `pinned` is the
    commit that the plan resolved those to, or the digest of the folder.
    """

    source: str
    asked: str | None = None
    pinned: str = ""

    @property
    def name(self) -> str:
        return f"{self.source}@{self.asked}" if self.asked else self.source

    @property
    def is_folder(self) -> bool:
        return Path(self.source).is_dir()

    @property
    def commit(self) -> str | None:
        return self.pinned if _is_commit(self.pinned) else None

    @property
    def identity(self) -> dict[str, str]:
        """What identifies the model. A folder is identified by its contents, so it may be moved."""
        return {"model": self.source if self.commit else "folder", "revision": self.pinned}

    def pin(self, earlier: str = "") -> str:
        """Return the commit or the folder's digest to pin the model to.

        A study keeps its `earlier` commit, so a change on the hub re-runs nothing by itself.
        """
        if self.is_folder:
            return folder_revision(Path(self.source))
        if self.source.startswith((".", "/")) or self.source.count("/") > 1:
            raise InputError(f"There is no model folder {self.source}.")
        if _is_commit(earlier):
            return earlier
        import huggingface_hub as hub

        with self._explained():
            if not (cached := self.cached_file("config.json")):
                options: dict[str, Any] = {"revision": self.asked, "etag_timeout": NETWORK_SECONDS}
                cached = Path(hub.hf_hub_download(self.source, "config.json", **options))
        return cached.parent.name

    def known_revision(self) -> str | None:
        """Return the folder's digest, or the commit asked for or last fetched, with no network."""
        if self.is_folder:
            return folder_revision(Path(self.source))
        return self.asked or cached_revision(self.source)

    def cached_file(self, name: str) -> Path | None:
        import huggingface_hub as hub

        found = hub.try_to_load_from_cache(self.source, name, revision=self.asked)
        return Path(found) if isinstance(found, str) else None

    def locate(self, files: Sequence[str]) -> str:
        """Say where any one of these files would come from, without fetching it."""
        import huggingface_hub as hub
        from huggingface_hub.errors import EntryNotFoundError

        if any(map(self.cached_file, files)):
            return "in the cache"
        for file in files:
            address = hub.hf_hub_url(self.source, file, revision=self.asked)
            with suppress(EntryNotFoundError):
                hub.get_hf_file_metadata(address, timeout=NETWORK_SECONDS)
                return f"to be fetched from {address}"
        raise InputError(f"{self.source} has no {' or '.join(files)}.")

    def fetch(self, weights: bool) -> None:
        """Fetch the model's small files, and perhaps its weights, in one format only."""
        if not self.commit:
            return
        import huggingface_hub as hub

        def download(*patterns: str) -> Path:
            options: dict[str, Any] = {"allow_patterns": list(patterns), "ignore_patterns": "*/*"}
            return Path(hub.snapshot_download(self.source, revision=self.commit, **options))

        with self._explained():
            folder = download(*_SMALL_FILES, *(["model*.safetensors"] if weights else []))
            if weights and not any(folder.glob("*.safetensors")):
                download("pytorch_model*.bin")

    def check_unchanged(self) -> None:
        if not self.commit and not (self.is_folder and self.pin() == self.pinned):
            raise InputError(
                f"The model in {self.source} has changed or gone. Run the study again."
            )

    @contextmanager
    def _explained(self) -> Iterator[None]:
        from huggingface_hub import errors

        try:
            yield
        except errors.GatedRepoError:
            raise InputError(
                f"{self.source} is gated. Accept its terms on its page at the Hugging Face hub, "
                "and then log in with `hf auth login` or set HF_TOKEN."
            ) from None
        except (OSError, ValueError, errors.HfHubHTTPError) as error:
            cause = str(error).strip().partition("\n")[0][:200]
            raise InputError(
                f"{self.name} is no folder here, and the Hugging Face hub does not give it "
                f"({cause}).\nCheck its name and the network, log in with `hf auth login` if it "
                "is private, or give the folder of a local copy."
            ) from None


def _is_commit(revision: str) -> bool:
    return bool(re.fullmatch("[0-9a-f]{40}", revision))


def folder_revision(folder: Path) -> str:
    """Return a digest of a model folder's contents, which is the same if the folder moves."""
    files = sorted(file.absolute() for file in folder.glob("[!.]*") if file.suffix in _MODEL_FILES)
    if not any(file.suffix == ".safetensors" for file in files):
        raise InputError(f"The model folder {folder} holds no .safetensors file of weights.")
    return fingerprint(file_digests(files, cache_folder() / "model-digests.json"))


def from_hub(kind: Any, source: str, revision: str | None = None, **options: Any) -> Any:
    """Call `kind.from_pretrained` on a hub name or a folder, by default running no remote code.

    The cache is tried first, because a node with no network would wait out the hub's timeouts.
    Afterwards `cached_revision(source)` is the commit that was loaded, unless one was given.
    """
    options = {
        "trust_remote_code": False,
        **options,
        "revision": revision or cached_revision(source),
    }
    with tensors_only():
        try:
            return _complete(kind.from_pretrained(source, local_files_only=True, **options))
        # A tokenizer whose files are not cached may raise any of these.
        except (OSError, TypeError, ValueError):
            return _complete(kind.from_pretrained(source, **options))


def _complete(loaded: Any) -> Any:
    """Return what was loaded, or raise if its tokenizer has no vocabulary.

    With no vocabulary file, transformers makes a tokenizer to which every word is unknown.
    """
    tokenizer = getattr(loaded, "tokenizer", loaded)
    special = getattr(tokenizer, "all_special_tokens", None)
    # An empty SentencePiece vocabulary still has the mark of a word's start.
    if special is not None and len(tokenizer) <= len(special) + 1:
        raise OSError("its tokenizer's vocabulary is missing")
    return loaded


def cached_revision(repository: str) -> str | None:
    """Return the commit at which the repository's main branch was last fetched, if it was."""
    main = _cache(repository) / "refs" / "main"
    return main.read_text().strip() if main.is_file() else None


def cached_folder(repository: str) -> Path | None:
    """Return the cache's folder for the last fetched commit of the main branch, if any."""
    revision = cached_revision(repository)
    return _cache(repository) / "snapshots" / revision if revision else None


def _cache(repository: str) -> Path:
    from huggingface_hub import constants

    return Path(constants.HF_HUB_CACHE, f"models--{repository.replace('/', '--')}")


@contextmanager
def tensors_only() -> Iterator[None]:
    """Raise a `ValueError` for a .bin file of weights that holds anything but tensors."""
    try:
        with environment(_SAFE_LOADING):
            yield
    except (UnpicklingError, RuntimeError) as error:
        # timm wraps torch's refusal in an error of its own.
        if not any(isinstance(cause, UnpicklingError) for cause in (error, error.__cause__)):
            raise
        raise ValueError(
            "its weights are damaged, or are a pickle that holds more than tensors"
        ) from None
