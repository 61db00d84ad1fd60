"""Calibrate the detector on the validation split."""

from typing import TYPE_CHECKING

from capstudy.data.stored import read_split
from capstudy.features.detector.calibration import CALIBRATION, calibrate
from capstudy.features.detector.labels import mentions, read_attributes
from capstudy.features.stored import read_features
from capstudy.graph.job import job
from capstudy.store.arrays import write_array

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake):
    words, val = read_attributes(snakemake.input.words), read_split(snakemake.input.captions)
    probabilities = read_features(snakemake.input.probabilities)
    curves = calibrate(probabilities, mentions(val, words), val.counts)
    write_array(snakemake.output.calibration, curves, CALIBRATION)
