"""Load a backbone once, which fetches whatever is not in the cache, and record its revision."""

from pathlib import Path
from typing import TYPE_CHECKING

from capstudy.graph.job import job
from capstudy.study.run import Run

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake):
    plans, key = Run.frozen().every_plan, snakemake.wildcards.backbone
    extractions = (extraction for plan in plans for extraction in plan.extractions.values())
    settings = next(extraction.backbone for extraction in extractions if extraction.key == key)
    if settings.source != "builtin" and not settings.is_given:
        from capstudy.features.backbones.loading import load_backbone
        from capstudy.features.detector.train import dense_shape

        backbone = load_backbone(settings)
        for plan in plans:
            tuned = plan.systems.uses_detector and plan.study.detector.mode == "fine-tuned"
            if tuned and plan.extractions["regions"].key == key:
                dense_shape(backbone, settings.name, plan.study.detector.image_size)
        Path(snakemake.output.fetched).write_text(backbone.revision or "")
