"""The data and the pictures of the report's browser of test images."""

import json
from collections import defaultdict
from collections.abc import Iterable
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np

from capstudy.analysis.overlap import equal_bins
from capstudy.analysis.results import ATTRIBUTES, PICTURES, Results, caption_files
from capstudy.data.stored import read_images
from capstudy.features.thumbnails import THUMBNAILS
from capstudy.metrics.catalogue import KEYS, TITLES
from capstudy.report.systems import look, title
from capstudy.store.tables import read_parts
from capstudy.study.plan import Plan
from capstudy.systems.retrieval.stored import NEIGHBOURS_SHOWN, Neighbours

_WORDS = 8


def reads(plan: Plan) -> list[str]:
    return [
        *PICTURES,
        *caption_files(plan.systems),
        *(f"scores/{system}.test.parquet" for system in plan.systems),
        *(ATTRIBUTES if plan.study.uses_detector else ()),
        "data/captions.test.parquet",
        "neighbours/test.parquet",
        "neighbours/thumbnails.parquet",
    ]


def browser_data(results: Results) -> dict[str, Any]:
    """Lists have an entry a test image. Text is numbered, because captions repeat so much."""
    plan, numbers = results.plan, defaultdict[str, int](count().__next__)

    def numbered(texts: Iterable[str]) -> list[int]:
        return [numbers[text] for text in texts]

    metrics = plan.study.evaluation.metrics
    key = "cider_d" if "cider_d" in metrics else KEYS[metrics[-1]][-1]
    systems = [
        {
            "name": title(plan, system),
            "colour": look(system).colour,
            "captions": numbered(results.captions(system)),
            "scores": results.statistics(system).per_image()[key].round(1).tolist(),
        }
        for system in plan.systems
    ]
    bins = np.zeros(len(results.test_ids), int)
    for number, rows in enumerate(equal_bins(results.overlap(), plan.study.overlap.curve_bins)):
        bins[rows] = number
    test = results.human_captions("test")
    near = Neighbours.load(results.path("neighbours/test.parquet"))
    words = results.all_attributes(_WORDS) if plan.study.uses_detector else []
    return {
        "metric": TITLES[key],
        "ids": results.test_ids,
        "systems": systems,
        "bins": bins.tolist(),
        "references": list(map(numbered, test.by_image(test.texts))),
        "words": [[[numbers[word], round(p, 2)] for word, p in own.items()] for own in words],
        "neighbours": near.rows[:, :NEIGHBOURS_SHOWN].tolist(),
        "cosines": near.cosines[:, :NEIGHBOURS_SHOWN].astype(float).round(2).tolist(),
        "texts": list(numbers),
    }


def as_script(data: dict[str, Any]) -> str:
    """A page that is opened as a file may load scripts, but may not fetch JSON."""
    text = json.dumps(data, separators=(",", ":"), allow_nan=False)
    return f"browse(JSON.parse({json.dumps(text)}));\n"


def write_pictures(results: Results, folder: Path) -> None:
    """Each is named for its row in its split, so no user's text becomes a path."""
    for split, file in [("test", "data"), ("train", "neighbours")]:
        ids = read_images(results.path("data/images.parquet"), split)["image_id"]
        rows = {image_id: row for row, image_id in enumerate(ids)}
        (folder / split).mkdir()
        for part in read_parts(results.path(f"{file}/thumbnails.parquet"), THUMBNAILS):
            for image_id, jpeg in part.itertuples(index=False):
                (folder / split / f"{rows[image_id]}.jpg").write_bytes(jpeg)
