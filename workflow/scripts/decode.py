"""One model's captions and perplexity, on both splits."""

from typing import TYPE_CHECKING

import pandas as pd

from capstudy.graph.job import job
from capstudy.store.records import write_record
from capstudy.store.tables import write_table
from capstudy.study.run import frozen_plan
from capstudy.systems.neural.corpus import surprisals
from capstudy.systems.neural.decoding import decode
from capstudy.systems.neural.system import NeuralSystem
from capstudy.systems.stored import DECODES, PERPLEXITY, perplexity_of
from capstudy.training.device import choose_device

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake, to_lower="search.beam for {variant}, or beam_sweep.sizes"):
    plan = frozen_plan(snakemake.wildcards.study)
    device = choose_device(plan.study.compute.device, snakemake.threads)
    system = plan.systems.of(NeuralSystem)[snakemake.wildcards.variant]
    decoder, vocabulary = system.load(snakemake.input.weights)
    decoder.to(device)
    tables, perplexity = [], {}
    for split in ("val", "test"):
        corpus = system.corpus(plan.images(split), vocabulary, device)
        owners = corpus.owners.cpu().numpy()
        perplexity.update(perplexity_of(split, surprisals(decoder, corpus), corpus.lengths, owners))
        for beam in system.beams:
            search = system.settings.search.model_copy(update={"beam": beam})
            found = decode(decoder, vocabulary, corpus.arrays, search, device)
            found["caption"] = found["caption"].map(system.language.write)
            tables.append(found.assign(split=split, beam=beam, image_id=corpus.image_ids))
    write_table(snakemake.output.decodes, pd.concat(tables), DECODES)
    write_record(snakemake.output.perplexity, perplexity, PERPLEXITY)
