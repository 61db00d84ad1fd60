"""Skip a test for want of a program, a font or data, unless everything is required."""

import os
import shutil
import subprocess

import pytest


def lacking(reason):
    if os.environ.get("CAPSTUDY_REQUIRE_ALL"):
        pytest.fail(reason, pytrace=False)
    pytest.skip(reason)


def need_programs(*names):
    for name in names:
        if not shutil.which(name):
            lacking(f"needs {name} on PATH")


def need_fonts(*families):
    need_programs("fc-list")
    for family in families:
        if not subprocess.check_output(["fc-list", family, "family"]):
            lacking(f"needs the font {family}")


def need_tex_files(*names):
    """A small installation of TeX has the programs without some of the packages."""
    need_programs("kpsewhich")
    for name in names:
        if subprocess.run(["kpsewhich", name], capture_output=True).returncode:
            lacking(f"needs TeX's {name}")
