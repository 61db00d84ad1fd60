"""The data of the figure attribute_effect."""

from typing import TYPE_CHECKING

from capstudy.analysis.first_divergence import Compared, first_divergence
from capstudy.analysis.stored import FIRST_DIVERGENCE
from capstudy.data.results import read_results
from capstudy.features.stored import read_features
from capstudy.job import job
from capstudy.store.records import write_record
from capstudy.study.run import frozen_plan
from capstudy.systems.neural.models import load_captioner
from capstudy.training.device import choose_device

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake.log[0]):
    choose_device("cpu", snakemake.threads)
    neural, compared = frozen_plan(snakemake.wildcards.study).study.neural, {}
    for key, name in [("plain", "lstm"), ("boosted", "lstm-a3")]:
        arrays = map(read_features, snakemake.input[f"{key}_features"])
        compared[name] = Compared(
            *load_captioner(snakemake.input[f"{key}_weights"]),
            neural[name].by_kind(arrays),
            read_results(snakemake.input[f"{key}_captions"]),
        )
    write_record(
        snakemake.output.partings,
        {"examples": first_divergence(compared, snakemake.params.seed)},
        FIRST_DIVERGENCE,
    )
