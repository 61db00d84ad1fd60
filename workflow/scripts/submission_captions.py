"""Caption one shard of the test server's images."""

from typing import TYPE_CHECKING

from capstudy.data.results import write_results
from capstudy.features.new_images import NewImages
from capstudy.features.packs import shard_count
from capstudy.graph.job import job
from capstudy.study.run import frozen_plan
from capstudy.training.device import choose_device

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake):
    plan = frozen_plan(snakemake.wildcards.study)
    assert plan.study.submission is not None
    device = choose_device(plan.study.compute.device, snakemake.threads)
    files = list(plan.submission[snakemake.wildcards.part].paths().items())
    shard = dict(files[int(snakemake.wildcards.shard) :: shard_count(len(files))])
    images = NewImages(plan.study, plan.paths, shard, device.type, plan.backbone_keys)
    captions = plan.systems[plan.study.submission.system].caption(images, device.type)
    write_results(snakemake.output.captions, dict(zip(images.ids, captions, strict=True)))
