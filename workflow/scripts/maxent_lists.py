"""One shard of D-ME's n-best lists."""

from typing import TYPE_CHECKING

from capstudy.data.stored import read_images
from capstudy.features.detector.detections import open_detections
from capstudy.job import job
from capstudy.study.run import frozen_plan
from capstudy.systems.maxent.model import MaxEnt
from capstudy.systems.maxent.search import maxent_lists
from capstudy.systems.n_best import NBestSettings, list_parts
from capstudy.systems.reranked.lists import write_lists

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake.log[0]):
    plan, split = frozen_plan(snakemake.wildcards.study), snakemake.wildcards.split
    image_ids = read_images(snakemake.input.images, split)["image_id"]
    rows = plan.shard_rows(split, int(snakemake.wildcards.shard), len(image_ids))
    model, search = MaxEnt.load(snakemake.input.weights), NBestSettings(**snakemake.params.search)
    found = open_detections(snakemake.input.detections, model.vocabulary, rows)
    pools = maxent_lists(model, found, search, snakemake.params.frequent_words)
    write_lists(
        snakemake.output.lists, list_parts(pools, image_ids[rows], found, search, model.vocabulary)
    )
