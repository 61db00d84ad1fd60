"""Score one shard of the lists with a neural system."""

from functools import partial
from typing import TYPE_CHECKING

from capstudy.features.stored import read_features
from capstudy.job import job
from capstudy.study.run import frozen_plan
from capstudy.systems.neural.models import load_captioner
from capstudy.systems.neural.rescoring import caption_log_probs
from capstudy.systems.reranked.lists import write_feature
from capstudy.training.device import choose_device

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake.log[0]):
    study, name = frozen_plan(snakemake.wildcards.study).study, snakemake.wildcards.variant
    device = choose_device(study.compute.device, snakemake.threads)
    features = study.neural[name].by_kind(map(read_features, snakemake.input.features))
    decoder, vocabulary = load_captioner(snakemake.input.weights)
    score = partial(caption_log_probs, decoder, vocabulary, features, device=device)
    write_feature(snakemake.output.column, snakemake.input.lists, name, score)
