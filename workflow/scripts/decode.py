"""One model's captions and perplexity, on both splits."""

from typing import TYPE_CHECKING, Any

import pandas as pd

from capstudy.job import job
from capstudy.store.records import write_record
from capstudy.store.tables import write_table
from capstudy.study.run import frozen_plan
from capstudy.systems.neural.corpus import open_corpus, surprisals
from capstudy.systems.neural.decoding import decode
from capstudy.systems.neural.models import load_captioner
from capstudy.systems.neural.settings import Search
from capstudy.systems.stored import DECODES, PERPLEXITY, perplexity_of
from capstudy.training.device import choose_device

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake.log[0]):
    study = frozen_plan(snakemake.wildcards.study).study
    device = choose_device(study.compute.device, snakemake.threads)
    variant = study.neural[snakemake.wildcards.variant]
    decoder, vocabulary = load_captioner(snakemake.input.weights)
    decoder.to(device)

    tables = []
    perplexity: dict[str, Any] = {}
    for split in ("val", "test"):
        files = variant.by_kind(snakemake.input[split])
        corpus = open_corpus(snakemake.input[f"{split}_captions"], files, vocabulary, device)
        owners = corpus.owners.cpu().numpy()
        perplexity |= perplexity_of(split, surprisals(decoder, corpus), corpus.lengths, owners)
        for beam in snakemake.params.beams:
            search = Search(beam=beam, **snakemake.params.search)
            found = decode(decoder, vocabulary, corpus.arrays, search, device)
            tables.append(found.assign(split=split, beam=beam, image_id=corpus.image_ids))
    write_table(snakemake.output.decodes, pd.concat(tables), DECODES)
    write_record(snakemake.output.perplexity, perplexity, PERPLEXITY)
