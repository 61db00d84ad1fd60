"""New virtual environments, with the pinned versions."""

import shutil
import sys
import sysconfig
from pathlib import Path

from graph import CHECKOUT, Workspace
from prerequisites import lacking


def build_wheel(folder):
    Workspace(CHECKOUT).call(
        sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder
    )
    (wheel,) = folder.glob("*.whl")
    return wheel


def new_environment(folder, *packages):
    Workspace(CHECKOUT).call("uv", "venv", "--python", sys.executable, folder)
    install(folder, *packages)
    share_bytecode(folder)
    return folder


def share_bytecode(environment):
    """Compiling torch again would take most of a test. Python ignores bytecode that is stale."""
    ours, (theirs,) = Path(sysconfig.get_path("purelib")), environment.glob("lib/*/site-packages")
    for package in theirs.iterdir():
        for folder in (ours / package.name).glob("**/__pycache__"):
            if (copy := theirs / folder.relative_to(ours)).parent.is_dir():
                shutil.copytree(folder, copy, dirs_exist_ok=True)


def install(environment, *packages):
    here = Workspace(CHECKOUT)
    pinned = "--constraint", "envs/requirements.txt"
    command = "uv", "pip", "install", "--python", environment, *pinned, *packages
    # `make install` has left all of it in uv's cache, as a rule.
    if here.call(*command, "--offline", check=False).returncode:
        online = here.call(*command, check=False)
        if online.returncode:
            lacking(f"needs uv's cache or a package index: {online.stdout[-500:]}")
