"""Calibrate the detector on the validation split, then threshold every split."""

from typing import TYPE_CHECKING

import numpy as np

from capstudy.data.settings import SPLITS
from capstudy.data.stored import read_split
from capstudy.features.detector.calibration import CALIBRATION, calibrate, detected_words
from capstudy.features.detector.labels import mentions, read_attributes
from capstudy.features.stored import FEATURES, read_features
from capstudy.job import job, log
from capstudy.store.arrays import write_array

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake.log[0]):
    words = read_attributes(snakemake.input.words)
    val = read_split(snakemake.input.captions)
    curves = calibrate(read_features(snakemake.input.val), mentions(val, words), val.counts)
    write_array(snakemake.output.calibration, curves, CALIBRATION)
    for split in SPLITS:
        probabilities = read_features(snakemake.input[split])
        detected = detected_words(probabilities, curves, words, snakemake.params.precision)
        log.info("%s: %.1f words an image", split, detected.sum(1).mean())
        write_array(snakemake.output[split], detected.astype(np.float16), FEATURES)
