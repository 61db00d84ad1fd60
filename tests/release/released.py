"""What these tests and the fixtures' scripts share. It imports nothing from capstudy."""

import io
import json
import random
import re
import subprocess
import tarfile
from contextlib import contextmanager
from pathlib import Path

from graph import BIN, Workspace
from PIL import Image, ImageDraw
from PIL.PngImagePlugin import PngInfo

FIXTURE = Path(__file__).with_name("fixture")
NEW_IMAGES = 12
NEW_PATTERNS = range(1000, 1000 + NEW_IMAGES)
# Jobs that extract, train, tune, search or decode are known by their outputs, not by their rules.
COSTLY = {
    "extraction": r"results/(_features|[^/]+/features)/",
    "detector": r"results/[^/]+/detector/",
    "training": r"results/[^/]+/models/",
    "tuning": r"results/[^/]+/(knn|rerank)/",
    "search": r"results/[^/]+/(lists/|neighbours/(val|test)\.)",
    "decoding": r"results/[^/]+/decodes/[^/]+/(seed-|ensemble)",
}
_COLOURS = [(220, 40, 40), (40, 170, 60), (40, 80, 220), (235, 200, 30)]


def read_json(path):
    return json.loads(Path(path).read_text(encoding="utf-8"))


def unpack(archive, folder, study):
    """Unpack a working folder, with the times of its files."""
    with tarfile.open(archive) as packed:
        packed.extractall(folder, filter="data")
    return Workspace(folder, study)


def without_pictures(path):
    """A file's bytes for a fixture. A figure becomes one white pixel, and keeps its title."""
    if path.parent.name != "figures" or path.suffix not in (".png", ".pdf"):
        return path.read_bytes()
    blank, notes = io.BytesIO(), PngInfo()
    with Image.open(path.with_suffix(".png")) as figure:
        notes.add_text("Title", figure.info["Title"])
    Image.new("1", (1, 1), 1).save(blank, path.suffix[1:], pnginfo=notes)
    return blank.getvalue()


def snakemake(workspace, *arguments):
    """Run the working folder's own Snakefile, and return what it printed."""
    config = ["--config", f"studies={workspace.study}"]
    return workspace.call("snakemake", *arguments, "--cores", "1", *config).stdout


def printed(workspace, *arguments):
    """The standard output of a `capstudy` command about the study."""
    return workspace.call("capstudy", *arguments, "--study", workspace.study, merge=False).stdout


def draw_new_images(folder):
    """Draw pairs of shapes that look like a study's scenes but are in no study."""
    folder.mkdir()
    for number in range(NEW_IMAGES):
        # Only `random()` is promised to give the same numbers in every version of Python.
        draw = random.Random(number).random
        picture = Image.new("RGB", (32, 32), (242, 242, 242))
        for along in (8, 24):
            x, y = (along, 16) if number % 2 else (16, along)
            radius, colour = 4 + int(3 * draw()), _COLOURS[int(4 * draw())]
            box = (x - radius, y - radius, x + radius, y + radius)
            ImageDraw.Draw(picture).rectangle(box, colour)
        # A BMP file has the same bytes everywhere, and they seed the choice of `1nn`.
        picture.save(folder / f"new-{number:02d}.bmp")
    return folder


def draw_patterns(folder, numbers):
    """Draw a pattern of squares for each number. Red, green and blue are the strongest in turn."""
    folder.mkdir()
    for number in numbers:
        draw, strongest = random.Random(number).random, number % 3
        cells = [int(120 * draw()) + 120 * (part % 3 == strongest) for part in range(48)]
        pattern = Image.frombytes("RGB", (4, 4), bytes(cells))
        pattern.resize((32, 32), Image.Resampling.NEAREST).save(folder / f"{number:02d}.png")
    return folder


@contextmanager
def serving(workspace, *arguments):
    """Serve the study's rounds on a free port of loopback, and yield each judge's link by name."""
    command = [BIN / "capstudy", "judge", "--study", workspace.study, "--port", "0", *arguments]
    options = {"cwd": workspace.folder, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, **options) as process:
        try:
            text = ""
            while "Serving" not in text:
                text += (line := process.stdout.readline())
                assert line, text
            yield dict(re.findall(r"(\S+)  (http\S+)", text))
        finally:
            process.kill()


def planned_outputs(dry_run):
    """The files that the jobs of a dry run would write."""
    lines = re.findall(r"^ +output: (.+)$", dry_run, re.MULTILINE)
    return {entry.partition(" ")[0] for line in lines for entry in line.split(", ")}


def changes(released, present, place=""):
    """List what a block of settings has lost or changed. Keys may have been added."""
    if isinstance(released, dict) and isinstance(present, dict):
        lost = [f"{place}/{key} is gone" for key in released if key not in present]
        pairs = [(key, value, present[key]) for key, value in released.items() if key in present]
    elif isinstance(released, list) and isinstance(present, list) and len(released) == len(present):
        lost, pairs = [], zip(range(len(released)), released, present, strict=True)
    else:
        return [] if released == present else [f"{place} was {released!r}, and is {present!r}"]
    return lost + [line for key, old, new in pairs for line in changes(old, new, f"{place}/{key}")]
