"""Load a backbone once, which fetches whatever is not in the cache."""

from typing import TYPE_CHECKING

from capstudy.job import job
from capstudy.study.run import Run

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake.log[0]):
    extractions = (own for plan in Run.frozen().plans.values() for own in plan.extractions.values())
    settings = next(own.backbone for own in extractions if own.key == snakemake.wildcards.backbone)
    if settings.source != "builtin":
        from capstudy.features.backbones.loading import load_backbone

        load_backbone(settings)
