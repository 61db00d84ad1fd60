"""Tune one trained captioner for CIDEr-D."""

from typing import TYPE_CHECKING

from capstudy.graph.job import job
from capstudy.store.tables import write_table
from capstudy.study.run import frozen_plan
from capstudy.systems.neural.models import ModelConfig
from capstudy.systems.neural.self_critical import SelfCriticism
from capstudy.systems.neural.system import NeuralSystem
from capstudy.training.checkpoint import checkpoint_of
from capstudy.training.device import choose_device
from capstudy.training.loop import fit
from capstudy.training.stored import HISTORY

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(
    snakemake, to_lower="self_critical.training.batch_size or self_critical.samples for {variant}"
):
    plan = frozen_plan(snakemake.wildcards.study)
    device = choose_device(plan.study.compute.device, snakemake.threads)
    system = plan.systems.of(NeuralSystem)[snakemake.wildcards.variant]
    model, vocabulary = system.load([snakemake.input.start])
    train, val = (
        system.corpus(plan.images(split), vocabulary, device) for split in ("train", "val")
    )
    settings = system.settings.self_critical
    task = SelfCriticism(model, vocabulary, train, val, settings)
    identity, seconds = (snakemake.input, snakemake.params), plan.study.compute.checkpoint_seconds
    checkpoint = checkpoint_of(snakemake.output.weights, *identity, seconds)
    history = fit(task, settings.training, int(snakemake.wildcards.seed), device, checkpoint)
    ModelConfig.load(snakemake.input.start).save(snakemake.output.weights, model)
    write_table(snakemake.output.history, history, HISTORY)
