"""Which files a user's class depends on."""

import sys
from importlib import import_module, invalidate_caches
from pathlib import Path

import pytest

from capstudy.store.watched import watched_digest, watched_files

SOURCES = {
    "watched_main.py": "import json, numpy, capstudy, watched_a\n"
    "class Mine:\n    def load(self):\n        from watched_nets.blocks import deep, NAME",
    "watched_a.py": "try:\n    import absent\nexcept ImportError:\n    pass\n"
    "def f():\n    sys.path.insert(0, 'vendor')\n    import watched_z",
    "watched_nets/__init__.py": "raise SystemExit('Finding this must not run it.')",
    "watched_nets/blocks/deep.py": "from .. import shared\nimport watched_main",
    "watched_nets/shared.py": "print 'of Python 2'",
    "watched_nets/unused.py": "",
    "watched_other.py": "",
    "vendor/watched_z.py": "",
}


@pytest.fixture
def mine(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("CAPSTUDY_CACHE", str(tmp_path / ".cache"))
    for name in [*SOURCES, "model/config.json", "model/.git/HEAD", "w.pt", "runs/a.log"]:
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(SOURCES.get(name, "contents"))
    invalidate_caches()
    yield import_module("watched_main").Mine
    for name in ("watched_main", "watched_a"):
        del sys.modules[name]


def names(files):
    return [file.absolute().relative_to(Path.cwd()).as_posix() for file in files]


MODULES = [
    "watched_a.py",
    *(f"watched_nets/{name}.py" for name in ("__init__", "blocks/deep", "shared")),
    "vendor/watched_z.py",
]


def test_the_users_modules_are_found_at_any_depth_and_libraries_are_not(mine):
    assert names(watched_files(mine, object)) == MODULES


def test_files_and_folders_that_settings_name_are_found(mine):
    settings = {"a": {"weights": ["w.pt"]}, "b": "model", "log_dir": "runs", "here": ".", "n": 3}
    settings |= {"blank": "", "device": "cpu", "prompt": "Describe. " * 999, "odd": "~nobody\0"}
    assert names(watched_files(mine, object, settings)) == [*MODULES, "w.pt", "model/config.json"]


def test_the_digest_follows_contents_and_not_dates(mine):
    def digest():
        return watched_digest(mine, object, {"weights": "w.pt"})

    before = digest()
    Path("w.pt").touch()
    Path("watched_nets/unused.py").write_text("changed = True")
    assert digest() == before
    Path("w.pt").write_text("other")
    assert digest() != before
