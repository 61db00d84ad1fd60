"""The data of the figure attention_maps, for one system."""

from typing import TYPE_CHECKING

from capstudy.analysis.attention_maps import attention_maps
from capstudy.analysis.stored import ATTENTION_MAPS
from capstudy.data.results import read_results
from capstudy.features.backbones.loading import load_backbone
from capstudy.features.image_sets import FROZEN
from capstudy.graph.job import job
from capstudy.store.tables import write_table
from capstudy.study.run import frozen_plan
from capstudy.systems.neural.system import NeuralSystem
from capstudy.training.device import choose_device

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake):
    plan = frozen_plan(snakemake.wildcards.study)
    choose_device("cpu", snakemake.threads)
    system = plan.systems.of(NeuralSystem)[snakemake.wildcards.variant]
    study, captions = plan.study, read_results(snakemake.input.captions)
    source = study.image_backbone if system.inputs["regions"] in FROZEN else study.detector_backbone
    # Only the backbone's preprocessing is needed, to show what the regions cover.
    backbone = load_backbone(source.without_weights())
    found = attention_maps(system, plan.images("test"), captions, backbone, snakemake.params.seed)
    write_table(snakemake.output.maps, found, ATTENTION_MAPS)
