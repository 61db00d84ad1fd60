"""One shard of a neural system's n-best lists."""

from typing import TYPE_CHECKING

from capstudy.data.stored import read_images
from capstudy.features.detector.detections import open_detections
from capstudy.features.stored import read_features
from capstudy.job import job
from capstudy.study.run import frozen_plan
from capstudy.systems.n_best import NBestSettings, list_parts
from capstudy.systems.neural.decoding import neural_lists
from capstudy.systems.neural.models import load_captioner
from capstudy.systems.reranked.lists import write_lists
from capstudy.training.device import choose_device

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake.log[0]):
    plan, split = frozen_plan(snakemake.wildcards.study), snakemake.wildcards.split
    device = choose_device(plan.study.compute.device, snakemake.threads)
    image_ids = read_images(snakemake.input.images, split)["image_id"]
    rows = plan.shard_rows(split, int(snakemake.wildcards.shard), len(image_ids))
    files = zip(
        plan.study.neural[snakemake.wildcards.variant].channels,
        snakemake.input.features,
        strict=True,
    )
    features = {kind: read_features(path)[rows] for kind, path in files}

    decoder, vocabulary = load_captioner(snakemake.input.weights)
    search, detections = NBestSettings(**snakemake.params.search), snakemake.input.detections
    found = open_detections(detections, vocabulary, rows) if detections else None
    pools = neural_lists(decoder, features, search, device)
    write_lists(
        snakemake.output.lists, list_parts(pools, image_ids[rows], found, search, vocabulary)
    )
