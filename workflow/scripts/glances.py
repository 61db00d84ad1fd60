"""The data of the figure attention_maps, for one system."""

from typing import TYPE_CHECKING

from capstudy.analysis.attention_maps import attention_maps
from capstudy.analysis.stored import ATTENTION_MAPS
from capstudy.data.results import read_results
from capstudy.data.sampling import sample_images
from capstudy.data.stored import image_paths, read_images
from capstudy.features.backbones.loading import load_backbone
from capstudy.features.stored import read_features
from capstudy.job import job
from capstudy.store.tables import write_table
from capstudy.study.run import frozen_plan
from capstudy.training.device import choose_device

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake.log[0]):
    choose_device("cpu", snakemake.threads)
    plan = frozen_plan(snakemake.wildcards.study)
    study, images = plan.study, read_images(snakemake.input.images, "test")
    variant = study.neural[snakemake.wildcards.variant]
    rows = sample_images(images["image_id"].tolist(), 2, snakemake.params.seed, "glances")
    examples = images.loc[rows].assign(
        row=rows,
        caption=images["image_id"].map(read_results(snakemake.input.captions)),
        file=image_paths(plan.manifest.root, images.loc[rows]),
    )
    # Only its preprocessing is needed, to show what the regions cover.
    frozen = variant.channels["regions"] == "frozen-regions"
    backbone = load_backbone(
        (study.backbone if frozen else study.detector_backbone).without_weights()
    )
    features = variant.by_kind(map(read_features, snakemake.input.features))
    found = attention_maps(snakemake.input.weights, features, examples, backbone)
    write_table(snakemake.output.glances, found, ATTENTION_MAPS)
