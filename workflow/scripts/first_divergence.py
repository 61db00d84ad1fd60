"""The data of the figure attribute_effect."""

from typing import TYPE_CHECKING

from capstudy.analysis.first_divergence import Compared, first_divergence
from capstudy.analysis.stored import FIRST_DIVERGENCE
from capstudy.data.results import read_results
from capstudy.graph.job import job
from capstudy.papers.yao.figure_2_attribute_effect import COMPARED
from capstudy.store.records import write_record
from capstudy.study.run import frozen_plan
from capstudy.systems.neural.system import NeuralSystem
from capstudy.training.device import choose_device

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake):
    plan = frozen_plan(snakemake.wildcards.study)
    choose_device("cpu", snakemake.threads)
    images, compared = plan.images("test"), {}
    for name, captions in zip(COMPARED, snakemake.input.captions, strict=True):
        system = plan.systems.of(NeuralSystem)[name]
        tokens = {i: system.language.unwrite(text) for i, text in read_results(captions).items()}
        compared[name] = Compared(*system.load(), system.read_inputs(images), tokens)
    examples = first_divergence(compared, snakemake.params.seed)
    write_record(snakemake.output.examples, {"examples": examples}, FIRST_DIVERGENCE)
