"""Real Chromium, kept off the network."""

import os
import shutil
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import sync_playwright
from prerequisites import lacking

PHONE = {"viewport": {"width": 360, "height": 700}, "has_touch": True, "is_mobile": True}
QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
]


@contextmanager
def chromium():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if not program:
        lacking("needs chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=QUIET)


def screenshot(page, name):
    if folder := os.environ.get("CAPSTUDY_TEST_SCREENSHOTS"):
        page.screenshot(path=Path(folder, f"{name}.png"))


def axe_core():
    if not (folder := os.environ.get("CAPSTUDY_TEST_AXE")):
        lacking("needs axe-core: set CAPSTUDY_TEST_AXE")
    return Path(folder, "axe.min.js").read_text()


def accessibility_faults(page):
    page.evaluate(axe_core())
    found = page.evaluate("axe.run({preload: false}).then(found => found.violations)")
    return [
        (violation["id"], [node["html"][:200] for node in violation["nodes"][:3]])
        for violation in found
    ]
