"""A working folder with made-up references and results files, for studies that train nothing."""

import json
import random

from graph import Workspace
from PIL import Image

WORDS = ["dog", "cat", "man", "bus", "red", "blue", "runs", "sits", "on", "grass", "road", "tree"]
# The share of each system's words that are those of a reference.
SKILLS = {"good": 0.9, "fair": 0.6, "poor": 0.2}
IMAGES = range(101, 161)


def write_json(path, value):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(value))


def write_results(folder, name, skill, images=IMAGES):
    chance = random.Random(name)
    said = {
        image: [
            word if chance.random() < skill else "thing" for word in references(image)[0].split()
        ]
        for image in images
    }
    results = [{"image_id": n, "caption": " ".join(["the", *words])} for n, words in said.items()]
    write_json(folder / f"{name}.json", results)


def references(image):
    chance = random.Random(image)
    words = chance.sample(WORDS, 7)
    return [" ".join(words), " ".join(["a", *words[:4], *chance.sample(WORDS, 2)])]


def write_references(folder, images=range(101, 201)):
    listed = [
        {"id": n, "file_name": f"photo-{n}.png", "domain": "In" if n % 3 else "Out"} for n in images
    ]
    annotations = [{"image_id": n, "caption": text} for n in images for text in references(n)]
    write_json(folder / "references.json", {"images": listed, "annotations": annotations})


def write_photographs(folder, images):
    folder.mkdir(parents=True, exist_ok=True)
    for image in images:
        pixels = random.Random(image).randbytes(3 * 16 * 16)
        Image.frombytes("RGB", (16, 16), pixels).save(folder / f"photo-{image}.png")


def caption_study(folder, **settings):
    """Three systems' files on 60 of the 100 images that have references. None has a photograph."""
    write_references(folder)
    for name, skill in SKILLS.items():
        write_results(folder, name, skill)
    study = Workspace(folder, "mine")
    study.write_study(
        {
            "data": {"name": "made-up", "path": "references.json"},
            "outside": [{"name": name, "results": f"{name}.json"} for name in SKILLS],
            "evaluation": {"metrics": ["bleu", "cider_d"]},
            **settings,
        }
    )
    return study


def claim(first, second, metric="cider_d", **more):
    return {
        "says": f"{first} beats {second}.",
        "compare": [first, "above", second],
        "metric": metric,
        **more,
    }
