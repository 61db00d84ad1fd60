"""Where the workflow's own files are."""

from pathlib import Path


def workflow_folder() -> Path:
    """The folder with the Snakefile: inside an installed package, else the checkout."""
    package = Path(__file__).resolve().parents[1]
    packaged = package / "_workflow"
    return packaged if packaged.is_dir() else package.parents[1]


def config_file(name: str) -> Path:
    """Find a file in the working folder's config/, or else in the workflow's."""
    local = Path("config", name)
    return local if local.exists() else workflow_folder() / local


def is_our_script(script: str | None) -> bool:
    """Whether a rule's script, as the rule names it, is one of the workflow's."""
    name = str(script).removeprefix("../workflow/scripts/")
    return name != str(script) and (workflow_folder() / "workflow/scripts" / name).is_file()
