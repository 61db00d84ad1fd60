"""Threshold one split's calibrated probabilities."""

from typing import TYPE_CHECKING

import numpy as np

from capstudy.features.detector.calibration import CALIBRATION, detected_words
from capstudy.features.detector.labels import read_attributes, read_function_words
from capstudy.features.stored import FEATURES, read_features
from capstudy.graph.job import job, log
from capstudy.store.arrays import read_array, write_array
from capstudy.study.run import frozen_plan

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake):
    words = read_attributes(snakemake.input.words)
    function_words = read_function_words(snakemake.input.words)
    settings = frozen_plan(snakemake.wildcards.study).study.detector
    curves = None if settings.probability else read_array(snakemake.input.calibration, CALIBRATION)
    probabilities = read_features(snakemake.input.probabilities)
    threshold = settings.probability or settings.precision
    detected = detected_words(probabilities, curves, words, threshold, function_words)
    log.info("%.1f words an image", detected.sum(1).mean())
    write_array(snakemake.output.features, detected.astype(np.float16), FEATURES)
