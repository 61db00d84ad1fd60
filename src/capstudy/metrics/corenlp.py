"""The two jars of Stanford CoreNLP 3.6.0 with which SPICE parses captions."""

import hashlib
import logging
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import BadZipFile, ZipFile, is_zipfile

from capstudy.errors import InputError
from capstudy.metrics.toolkit import toolkit_file
from capstudy.store.atomic import StrPath
from capstudy.store.cache import cache_folder
from capstudy.store.fetching import fetch

log = logging.getLogger(__name__)

RELEASE = "stanford-corenlp-full-2015-12-09"
ADDRESS = f"https://nlp.stanford.edu/software/{RELEASE}.zip"
JARS = ("stanford-corenlp-3.6.0.jar", "stanford-corenlp-3.6.0-models.jar")
# The checksum of each jar, as in the Maven artifact edu.stanford.nlp:stanford-corenlp:3.6.0.
SHA256 = (
    "d341d5863276f55782c5ef73212222d6b3b48e02ae1951ab6de7618d28b12742",
    "d285157bd7887ee3018094b5dbae092e49088b023361ccdb550ee1daf9b2c9bd",
)


def corenlp_jars(folder: StrPath | None = None, address: str = ADDRESS) -> list[Path]:
    """Find the jars in the given folder, or else in the toolkit or our cache, or fetch them."""
    if folder is not None:
        if jars := _jars_in(Path(folder).absolute()):
            return jars
        raise InputError(f"{folder} must hold {' and '.join(JARS)}, whole. They are in {address}")
    kept = cache_folder() / RELEASE
    return _jars_in(toolkit_file("spice/lib")) or _jars_in(kept) or _fetch(address, kept)


def _jars_in(folder: Path) -> list[Path] | None:
    jars = [folder / name for name in JARS]
    return jars if all(map(is_zipfile, jars)) else None


def _fetch(address: str, folder: Path) -> list[Path]:
    log.warning("Fetching CoreNLP 3.6.0 for SPICE (about 400 MB, once) into %s", folder)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with (
            TemporaryDirectory(dir=folder) as scratch,
            ZipFile(fetch(address, Path(scratch, "release.zip"))) as archive,
        ):
            for name, digest in zip(JARS, SHA256, strict=True):
                jar = Path(archive.extract(f"{RELEASE}/{name}", scratch))
                with jar.open("rb") as file:
                    if hashlib.file_digest(file, "sha256").hexdigest() != digest:
                        raise BadZipFile(f"{name} has the wrong checksum")
                jar.replace(folder / name)
    except (OSError, BadZipFile, KeyError) as error:
        raise InputError(
            f"CoreNLP 3.6.0 could not be fetched from {address} ({error}).\n"
            f"Put {' and '.join(JARS)} in {folder}, or name their folder with the corenlp option."
        ) from error
    return [folder / name for name in JARS]
