"""Train the word detector, or the whole-image classifier that is its baseline."""

from typing import TYPE_CHECKING

from capstudy.data.stored import read_split
from capstudy.features.backbones.loading import fetched_revision
from capstudy.features.detector.labels import mentions, read_attributes
from capstudy.features.detector.passes import as_regions, open_bags
from capstudy.features.detector.train import Detection, Labelled, frozen_detector, tunable_detector
from capstudy.features.settings import DetectorSettings
from capstudy.graph.job import job
from capstudy.store.tables import write_table
from capstudy.study.run import frozen_plan
from capstudy.training.checkpoint import checkpoint_of
from capstudy.training.device import choose_device
from capstudy.training.loop import fit
from capstudy.training.stored import HISTORY

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake, to_lower="detector.training.batch_size or detector.image_size"):
    plan = frozen_plan(snakemake.wildcards.study)
    device = choose_device(plan.study.compute.device, snakemake.threads)
    settings = DetectorSettings(**snakemake.params.settings)
    words = read_attributes(snakemake.input.words)
    labels = {
        split: mentions(read_split(snakemake.input[f"{split}_captions"]), words) > 0
        for split in ("train", "val")
    }
    if settings.mode == "fine-tuned":
        source, revision = plan.study.detector_backbone, fetched_revision(snakemake.input.fetched)
        detector = tunable_detector(words, source, labels["train"], settings, revision)
    else:
        detector = frozen_detector(
            words, as_regions(snakemake.input.train), labels["train"], settings
        )
    train, val = (
        Labelled(
            open_bags(detector, snakemake.input[split], plan.manifest.root, split, device),
            labels[split],
        )
        for split in labels
    )

    identity, seconds = (snakemake.input, snakemake.params), plan.study.compute.checkpoint_seconds
    checkpoint = checkpoint_of(snakemake.output.weights, *identity, seconds)
    task = Detection(detector, train, val, settings)
    history = fit(task, settings.training, settings.seed, device, checkpoint)
    detector.save(snakemake.output.weights)
    write_table(snakemake.output.history, history, HISTORY)
