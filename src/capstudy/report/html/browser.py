"""The data and the pictures of a study's browser of test images."""

from pathlib import Path
from typing import Any

import numpy as np

from capstudy.analysis import binned_scores
from capstudy.analysis.overlap import equal_bins
from capstudy.analysis.results import Results, attribute_files, caption_files, picture_files
from capstudy.data.stored import read_images
from capstudy.features.thumbnails import THUMBNAILS
from capstudy.report.html.captions import Shown, Texts, caption_data
from capstudy.store.tables import read_parts
from capstudy.study.plan import Plan
from capstudy.systems.retrieval.stored import NEIGHBOURS_SHOWN

_WORDS = 8


def reads(plan: Plan) -> list[str]:
    return [
        *picture_files(plan),
        *caption_files(plan, plan.rows),
        *binned_scores.dependencies(plan),
        *(attribute_files(plan) if plan.systems.uses_detector else ()),
        plan.paths.neighbour_thumbnails(),
    ]


def browser_data(results: Results) -> dict[str, Any]:
    """Return the browser's data: each image's captions, overlap, neighbours and detected words."""
    plan, texts, test = results.plan, Texts(), results.human_captions("test")
    systems = [
        Shown(
            *(system.name, system.title, system.description.colour, results.captions(system)),
            results.statistics(plan.paths.scores(system.name, "test")),
        )
        for system in plan.rows
    ]
    bins, near = np.zeros(len(results.test_ids), int), results.neighbours()
    for number, rows in enumerate(equal_bins(results.overlap(), plan.study.overlap.curve_bins)):
        bins[rows] = number
    words = results.attributes(_WORDS) if plan.systems.uses_detector else []
    return {
        **caption_data(results.test_ids, systems, test.by_image(test.texts), texts),
        "pictures": True,
        "bins": bins.tolist(),
        "words": [
            [[*texts([word]), round(p, 2)] for word, p in chances.items()] for chances in words
        ],
        "neighbours": near.rows[:, :NEIGHBOURS_SHOWN].tolist(),
        "cosines": near.cosines[:, :NEIGHBOURS_SHOWN].astype(float).round(2).tolist(),
        "texts": list(texts.numbers),
    }


def write_pictures(results: Results, folder: Path) -> None:
    """Write the thumbnails, named by their rows in the split so that no user's text is a path."""
    paths = results.paths
    for split, file in [("test", paths.thumbnails()), ("train", paths.neighbour_thumbnails())]:
        ids = read_images(results.path(paths.images()), split)["image_id"]
        rows = {image_id: row for row, image_id in enumerate(ids)}
        (folder / split).mkdir()
        for part in read_parts(results.path(file), THUMBNAILS):
            for image_id, jpeg in part.itertuples(index=False):
                (folder / split / f"{rows[image_id]}.jpg").write_bytes(jpeg)
