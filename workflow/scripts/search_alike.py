"""Search a few validation images with D-ME and the MRNN alike, and count what their lists hold."""

from copy import copy
from typing import TYPE_CHECKING

import pandas as pd

from capstudy.analysis.list_diversity import IMAGES, LIST_DIVERSITY, diversity_of
from capstudy.features.image_sets import StoredImages
from capstudy.graph.job import job
from capstudy.papers.devlin.list_diversity import compared_models
from capstudy.store.tables import write_table
from capstudy.study.run import frozen_plan
from capstudy.systems.n_best import NBestSettings
from capstudy.training.device import choose_device

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake, to_lower="d_me.n_best.beam"):
    plan, records = frozen_plan(snakemake.wildcards.study), list[dict[str, object]]()
    device = choose_device(plan.study.compute.device, snakemake.threads).type
    parts = max(1, plan.manifest.counts["val"] // IMAGES)
    images = StoredImages(plan.paths, plan.manifest.root, "val", 0, parts)
    for model in map(copy, compared_models(plan)):
        model.n_best = NBestSettings(**snakemake.params.search | {"coverage": 0})
        records += diversity_of(model.name, model.n_best_lists(images, device))
    write_table(snakemake.output.diversity, pd.DataFrame(records), LIST_DIVERSITY)
