"""The folder for what is derived from files that seldom change, and is shared by all studies."""

import hashlib
import os
from pathlib import Path


def cache_folder() -> Path:
    """$CAPSTUDY_CACHE, or else capstudy/ in the user's cache."""
    if chosen := os.environ.get("CAPSTUDY_CACHE"):
        return Path(chosen).absolute()
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "capstudy").absolute()


def digests_file(of: str | os.PathLike[str]) -> Path:
    """Return the file that caches the digests of a folder's files, so that each is read once."""
    name = hashlib.sha256(os.fsencode(Path(of).expanduser().resolve())).hexdigest()[:16]
    return cache_folder() / "digests" / f"{name}.json"
