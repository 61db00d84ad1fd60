"""The photographs that a user names, as files or folders."""

import logging
from collections.abc import Iterable
from pathlib import Path

from capstudy.data.folders import list_files
from capstudy.data.ids import is_image
from capstudy.data.photographs import check_image
from capstudy.errors import InputError, first_few
from capstudy.store.atomic import StrPath

log = logging.getLogger(__name__)


def find_images(given: Iterable[StrPath], skip_unreadable: bool) -> list[Path]:
    """Return the readable photographs among these files and folders, each once, in the order given.

    A folder's photographs, at any depth, come in the order of their names.
    """
    paths: list[Path] = []
    for path in (Path(entry).expanduser() for entry in given):
        if not path.exists():
            raise InputError(f"{path} does not exist.")
        if not path.is_dir():
            paths.append(path)
            continue
        names = list_files(path)
        if not (found := [path / name for name in names if is_image(name)]):
            raise InputError(f"{path} holds no photographs in a format such as JPEG or PNG.")
        if others := [name for name in names if not is_image(name)]:
            log.warning("In %s, these are not read as photographs: %s", path, first_few(others))
        paths += found
    reasons = {path: check_image(path) for path in dict.fromkeys(paths)}
    faults = first_few(f"{path} ({reason})" for path, reason in reasons.items() if reason)
    if faults and (not skip_unreadable or all(reasons.values())):
        raise InputError(f"Cannot read {faults}. Remove these, or ask to skip the unreadable.")
    if faults:
        log.warning("Skipped as unreadable: %s", faults)
    return [path for path, reason in reasons.items() if not reason]
