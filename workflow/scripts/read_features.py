"""Check the features that a study is given, and copy them into a pack."""

from typing import TYPE_CHECKING

from capstudy.features.given.packing import write_packs
from capstudy.features.packs import pack_digests
from capstudy.graph.job import job
from capstudy.study.extractions import given_source
from capstudy.study.run import Run

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake):
    plan, extraction = Run.frozen().extraction(
        snakemake.wildcards.backbone, snakemake.wildcards.pack
    )
    paths = plan.planned_images().set_index("image_id")["path"]
    names = paths[pack_digests(snakemake.output.vectors)].to_dict()
    source = given_source(extraction.backbone, plan.manifest.root)
    write_packs(source, names, dict(snakemake.output.items()))
