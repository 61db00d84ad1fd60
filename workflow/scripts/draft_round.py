"""Draw up one round of human evaluation."""

from pathlib import Path
from typing import TYPE_CHECKING

from capstudy.analysis.overlap import equal_bins, overlap
from capstudy.data.results import read_results
from capstudy.data.stored import IMAGES, read_split
from capstudy.graph.job import job
from capstudy.human.sets import draw_up, sample
from capstudy.store.tables import read_table
from capstudy.study.human import RoundSettings, Sampling
from capstudy.study.run import frozen_plan
from capstudy.systems.retrieval.stored import Neighbours

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake):
    settings = RoundSettings(**snakemake.params.round)
    sampling, folder = Sampling(**snakemake.params.sampling), Path(snakemake.output.key).parent
    test, val = read_split(snakemake.input.test), read_split(snakemake.input.val)
    bins = [list(range(len(test.image_ids)))]
    if sampling.bins and sampling.neighbours:
        overlaps = overlap(Neighbours.load(snakemake.input.neighbours[0]), sampling.neighbours)
        bins = [rows.tolist() for rows in equal_bins(overlaps, sampling.bins)]
    sampled = sample(test.image_ids, bins, sampling.images, sampling.seed)

    results = zip(settings.systems or (), map(read_results, snakemake.input.captions), strict=True)
    captions = {
        system: {image: by_image[image] for image in sampled} for system, by_image in results
    }
    paths = read_table(snakemake.input.images, IMAGES).set_index("image_id")["path"].to_dict()
    language = frozen_plan(snakemake.wildcards.study).study.language
    draw_up(folder, settings, sampling, captions, (test, val), paths, language).save(folder)
