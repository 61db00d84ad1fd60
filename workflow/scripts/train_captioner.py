"""Train one neural captioner."""

from typing import TYPE_CHECKING

from capstudy.graph.job import job
from capstudy.store.tables import write_table
from capstudy.study.run import frozen_plan
from capstudy.systems.neural.models import ModelConfig
from capstudy.systems.neural.system import NeuralSystem
from capstudy.systems.neural.train import train_captioner
from capstudy.text.vocabulary import Vocabulary
from capstudy.training.checkpoint import checkpoint_of
from capstudy.training.device import choose_device
from capstudy.training.stored import HISTORY

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake, to_lower="training.batch_size for {variant}, as under variants.{variant}"):
    plan = frozen_plan(snakemake.wildcards.study)
    device = choose_device(plan.study.compute.device, snakemake.threads)
    system = plan.systems.of(NeuralSystem)[snakemake.wildcards.variant]
    vocabulary = Vocabulary.load(snakemake.input.vocabulary)
    train, val = (
        system.corpus(plan.images(split), vocabulary, device) for split in ("train", "val")
    )
    config = ModelConfig(
        system=snakemake.params.system,
        network=snakemake.params.network,
        sizes={kind: rows.shape[-1] for kind, rows in train.arrays.items()},
        words=vocabulary.words,
    )
    needs_function_words = system.architecture and system.architecture.needs_function_words
    if needs_function_words and plan.study.function_words is not None:
        config = config.model_copy(update={"function_words": plan.study.function_words})
    identity, seconds = (snakemake.input, snakemake.params), plan.study.compute.checkpoint_seconds
    checkpoint = checkpoint_of(snakemake.output.weights, *identity, seconds)
    seed = int(snakemake.wildcards.seed)
    model, history = train_captioner(config, train, val, seed, checkpoint, system.plugin)
    config.save(snakemake.output.weights, model)
    write_table(snakemake.output.history, history, HISTORY)
