"""The data sets that can be fetched, and whether they have been."""

from pathlib import Path

from pydantic import RootModel

from capstudy.data.archives import Archive
from capstudy.data.objects import find_instances
from capstudy.errors import InputError
from capstudy.settings import Settings, checked
from capstudy.study.home import workflow_folder
from capstudy.study.yaml_files import read_yaml

DOWNLOADS = Path("downloads")


class Download(Settings):
    terms: str
    archives: tuple[Archive, ...]


class NotDownloadedError(InputError):
    """A data set has not been fetched yet. The Snakefile then fetches it, and plans again."""

    def __init__(self, name: str) -> None:
        size = sum(archive.size for archive in known_downloads()[name].archives)
        super().__init__(
            f"The graph cannot be planned without {name} ({size / 1e9:.2f} GB), which a real run "
            f"fetches into {DOWNLOADS / name}.\nOr point at a copy of your own: --config data=PATH"
        )
        self.name = name


def known_downloads() -> dict[str, Download]:
    """Read the packaged downloads.yaml, and lay the working folder's entries over it."""
    entries: dict[str, Download] = {}
    for path in filter(
        Path.exists, [workflow_folder() / "config/downloads.yaml", Path("config/downloads.yaml")]
    ):
        entries |= checked(RootModel[dict[str, Download]], read_yaml(path), path).root
    return entries


def markers(name: str) -> list[Path]:
    """List a data set's marker files. Each is written once its archive is wholly unpacked."""
    return [
        DOWNLOADS / name / f".{archive.name}.unpacked"
        for archive in known_downloads()[name].archives
    ]


def downloaded(name: str) -> Path:
    if not all(marker.exists() for marker in markers(name)):
        raise NotDownloadedError(name)
    return (DOWNLOADS / name).resolve()


def downloaded_data(name: str, needs_photographs: bool) -> Path:
    """Return a data set's folder. Without a need for photographs, its annotations may be enough."""
    annotations = f"{name}-annotations"
    suffices = annotations in known_downloads() and not needs_photographs
    is_whole = all(marker.exists() for marker in markers(name))
    return downloaded(annotations if suffices and not is_whole else name)


def instances_folder(root: str) -> str:
    """Return the folder of a data set's instances, which a download may have to fetch apart."""
    annotations = f"{Path(root).name}-annotations"
    is_download = Path(root).resolve() == (DOWNLOADS / Path(root).name).resolve()
    if is_download and annotations in known_downloads() and not find_instances(root):
        return str(downloaded(annotations))
    return root
