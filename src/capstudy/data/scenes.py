"""The demo's synthetic data set: coloured shapes, drawn and captioned from a seed."""

import csv
import io
import random
from pathlib import Path

from PIL import Image, ImageDraw

from capstudy.data.scene_captions import describe
from capstudy.data.scene_objects import COLOURS, Scene, Thing, random_scene
from capstudy.data.settings import SPLITS, SceneSettings
from capstudy.store.atomic import write_text

# Lengths are shares of the picture's side.
_RADII = {"small": 0.14, "large": 0.21}
_JITTER = 0.03
_OVERSAMPLING = 4
_NOVEL_EVERY = 4


def draw_scenes(settings: SceneSettings, folder: Path) -> None:
    """Write images/*.png and captions.csv.

    A quarter of the val and test scenes show a combination that training never sees.
    """
    pictures = folder / "images"
    pictures.mkdir(parents=True, exist_ok=True)
    for earlier in pictures.glob("scene-*.png"):
        earlier.unlink()
    table = io.StringIO()
    writer = csv.writer(table, lineterminator="\n")
    writer.writerow(["image", "caption", "split"])
    for split in SPLITS:
        for number in range(getattr(settings, split)):
            rng = random.Random(f"{settings.seed}/{split}/{number}")
            scene = random_scene(rng, novel=split != "train" and number % _NOVEL_EVERY == 0)
            name = _file_name(split, number)
            _paint(scene, settings.size, rng).save(pictures / name)
            writer.writerows([name, caption, split] for caption in describe(scene, rng))
    # The captions are written last, so that a folder with captions is complete.
    write_text(folder / "captions.csv", table.getvalue())


def scene_splits(settings: SceneSettings) -> dict[str, str]:
    """The name and split of each scene that `draw_scenes` would draw."""
    return {
        _file_name(split, number): split
        for split in SPLITS
        for number in range(getattr(settings, split))
    }


def _file_name(split: str, number: int) -> str:
    return f"scene-{split}-{number:04d}.png"


def _paint(scene: Scene, size: int, rng: random.Random) -> Image.Image:
    side = size * _OVERSAMPLING
    picture = Image.new("RGB", (side, side), tuple(rng.randint(235, 250) for _ in range(3)))
    pen = ImageDraw.Draw(picture)
    line = rng.choice([0.3, 0.7]) if scene.extra else 0.5
    # Each place is (along the pair's line, across it).
    places = [(0.25, line), (0.75, line), (0.5, 0.8 if line < 0.5 else 0.2)]
    for thing, place in zip(scene.things, places, strict=False):
        along, across = ((at + rng.uniform(-_JITTER, _JITTER)) * side for at in place)
        x, y = (across, along) if scene.stacked else (along, across)
        _paint_thing(pen, thing, x, y, _RADII[thing.size] * side)
    return picture.reduce(_OVERSAMPLING)


def _paint_thing(pen: ImageDraw.ImageDraw, thing: Thing, x: float, y: float, r: float) -> None:
    colour = COLOURS[thing.colour]
    if thing.shape == "circle":
        pen.ellipse((x - r, y - r, x + r, y + r), colour)
    elif thing.shape == "square":
        pen.rectangle((x - r, y - r, x + r, y + r), colour)
    elif thing.shape == "triangle":
        pen.polygon([(x, y - r), (x + r, y + r), (x - r, y + r)], colour)
    else:
        arm = r / 3
        pen.rectangle((x - r, y - arm, x + r, y + arm), colour)
        pen.rectangle((x - arm, y - r, x + arm, y + r), colour)
