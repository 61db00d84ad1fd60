"""Fingerprints of settings and of files' contents."""

import hashlib
import json
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from capstudy.store.atomic import StrPath
from capstudy.store.damage import read_cache
from capstudy.store.format import Format
from capstudy.store.progress import progress
from capstudy.store.records import read_record, write_record

DIGESTS = Format("digests", 1)
_LENGTH, _READERS = 16, 8


def fingerprint(*values: object) -> str:
    """A short hash of JSON values that is the same in every process."""
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:_LENGTH]


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:_LENGTH]


def bytes_digest(data: bytes) -> str:
    """The digest of a file that holds these bytes."""
    return hashlib.sha256(data).hexdigest()[:_LENGTH]


def file_digests(paths: Sequence[Path], cache: Path | None = None) -> list[str]:
    """Hash each file's contents. With a cache, only the files that changed are read again.

    Contents rather than dates decide, so a copy of the data re-runs nothing. An interrupted call
    keeps the digests that it has computed.
    """
    known = (cache and read_cache(cache, lambda path: read_record(path, DIGESTS)["files"])) or {}
    states = {str(path): _state(path) for path in paths}
    changed = [name for name, state in states.items() if known.get(name, [None])[0] != state]
    batches = [changed[start : start + 1000] for start in range(0, len(changed), 1000)]
    try:
        # A network file system answers several readers almost as soon as one.
        with ThreadPoolExecutor(_READERS) as pool:
            for names in progress(batches, len(batches), "Fingerprinting, thousands of files"):
                for name, digest in zip(
                    names, pool.map(file_digest, map(Path, names)), strict=True
                ):
                    known[name] = [states[name], digest]
    finally:
        if cache and changed:
            with suppress(OSError):
                write_record(cache, {"files": known}, DIGESTS)
    return [known[str(path)][1] for path in paths]


def _state(path: Path) -> list[int]:
    status = path.stat()
    return [status.st_size, status.st_mtime_ns, status.st_ctime_ns]


def job_identity(inputs: Iterable[StrPath], settings: Iterable[object]) -> str:
    """Return a fingerprint that two jobs share if one may resume the other's work."""
    return fingerprint([file_digest(Path(file)) for file in inputs], list(settings))
