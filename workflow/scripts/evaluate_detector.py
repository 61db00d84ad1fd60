"""Score the detector beside its baselines, and keep a few of its maps."""

from typing import TYPE_CHECKING

import pandas as pd

from capstudy.data.stored import image_paths, read_images, read_split
from capstudy.features.backbones.loading import load_backbone
from capstudy.features.detector.bags import detect
from capstudy.features.detector.evaluation import AVERAGE_PRECISION, HEAT_MAPS, average_precision
from capstudy.features.detector.heat_maps import choose_examples, heat_maps
from capstudy.features.detector.labels import mentions
from capstudy.features.detector.model import load_detector
from capstudy.features.detector.passes import open_bags
from capstudy.features.stored import read_features
from capstudy.graph.job import job
from capstudy.store.tables import write_table
from capstudy.study.run import frozen_plan
from capstudy.training.device import choose_device

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake):
    plan = frozen_plan(snakemake.wildcards.study)
    root, device = plan.manifest.root, choose_device("cpu", snakemake.threads)
    detector = load_detector(snakemake.input.weights, plan.study.detector_backbone)
    baseline = load_detector(snakemake.input.baseline)
    words, test = detector.config.words, read_split(snakemake.input.captions)

    whole, _ = detect(baseline, open_bags(baseline, snakemake.input.vectors, root, "test"), device)
    models = {
        "whole-image": whole.exp().numpy(),
        "detector": read_features(snakemake.input.probabilities),
    }
    used = mentions(test, words)
    scores = average_precision(models, used, test.counts, words)
    write_table(snakemake.output.scores, scores, AVERAGE_PRECISION)

    # Regions that are read from a file have no place in the photograph, so they get no maps.
    maps = pd.DataFrame({"word": []}, dtype=str)
    if not (network := plan.study.detector_backbone).is_given:
        function_words = plan.images("test").function_words
        columns, rows = choose_examples(
            scores, models["detector"], words, snakemake.params.seed, function_words
        )
        images = read_images(snakemake.input.images, "test").loc[rows]
        # Only the backbone's preprocessing is needed, to show what the stored regions cover.
        backbone = detector.backbone or load_backbone(network.without_weights())
        bags = open_bags(detector, snakemake.input.test, root, "test")
        maps = heat_maps(detector, bags, backbone, image_paths(root, images), columns, rows)
        maps["image_id"], maps["mentioned"] = images["image_id"].to_numpy(), used[rows, columns] > 0
    write_table(snakemake.output.heat_maps, maps, HEAT_MAPS)
