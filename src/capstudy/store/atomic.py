"""Writing that never leaves half a file under the final name."""

import os
import shutil
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

StrPath = str | os.PathLike[str]
# A temporary file counts as abandoned at this age. A younger file may belong to a running process.
_ABANDONED_SECONDS = 3600


@contextmanager
def atomic(path: StrPath, *, overwrite: bool = True) -> Iterator[Path]:
    """Yield a temporary path with the same name, and move it to `path` on success.

    The temporary file gets a folder to itself, because safetensors makes another temporary file
    beside it. Without `overwrite`, a file that another process has put at `path` meanwhile stays.
    """
    final = Path(path)
    final.parent.mkdir(parents=True, exist_ok=True)
    folder = final.with_name(f".{final.name}.{uuid.uuid4().hex[:8]}.partial")
    temporary = folder / final.name
    folder.mkdir()
    try:
        yield temporary
        with temporary.open("rb+") as written:
            os.fsync(written.fileno())
        # safetensors lets only the owner read its files. Copy the folder's permissions, which
        # follow the umask.
        with suppress(OSError):
            temporary.chmod(folder.stat().st_mode & 0o666)
        if not overwrite:
            # Making a link never replaces a file, but some file systems have no links.
            with suppress(OSError):
                final.hardlink_to(temporary)
        if overwrite or not final.exists():
            temporary.replace(final)
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def remove_abandoned(tree: Path) -> None:
    """Remove the temporary files and folders that killed writers left anywhere below."""
    for partial in list(tree.rglob(".*.partial*")):
        with suppress(OSError):
            touched = max(path.stat().st_mtime for path in [partial, *partial.glob("*")])
            if time.time() - touched > _ABANDONED_SECONDS:
                shutil.rmtree(partial) if partial.is_dir() else partial.unlink()


def write_text(path: StrPath, text: str, *, overwrite: bool = True) -> None:
    with atomic(path, overwrite=overwrite) as temporary:
        temporary.write_text(text, encoding="utf-8", newline="\n")
