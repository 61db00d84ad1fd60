"""Tune one trained captioner for CIDEr-D."""

from typing import TYPE_CHECKING

from capstudy.job import job
from capstudy.store.tables import write_table
from capstudy.study.run import frozen_plan
from capstudy.systems.neural.corpus import open_corpora
from capstudy.systems.neural.models import ModelConfig, load_captioner
from capstudy.systems.neural.self_critical import SelfCriticism
from capstudy.systems.neural.settings import SelfCritical
from capstudy.training.checkpoint import checkpoint_of
from capstudy.training.device import choose_device
from capstudy.training.loop import fit
from capstudy.training.stored import HISTORY

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake.log[0]):
    study = frozen_plan(snakemake.wildcards.study).study
    device = choose_device(study.compute.device, snakemake.threads)
    variant = study.neural[snakemake.wildcards.variant]
    model, vocabulary = load_captioner([snakemake.input.start])
    train, val = open_corpora(snakemake.input, variant, vocabulary, device)
    settings = SelfCritical(**snakemake.params.settings)
    task = SelfCriticism(model, vocabulary, train, val, settings)

    identity, seconds = (snakemake.input, snakemake.params), study.compute.checkpoint_seconds
    checkpoint = checkpoint_of(snakemake.output.weights, *identity, seconds)
    history = fit(task, settings.training, int(snakemake.wildcards.seed), device, checkpoint)
    ModelConfig.load(snakemake.input.start).save(snakemake.output.weights, model)
    write_table(snakemake.output.history, history, HISTORY)
