"""Extract one pack of vectors, and of regions if the rule asks for them."""

from typing import TYPE_CHECKING

import numpy as np

from capstudy.data.stored import image_paths
from capstudy.features.backbones.loading import fetched_revision, load_backbone
from capstudy.features.extraction import extract
from capstudy.features.packs import pack_digests, write_pack
from capstudy.features.readable import CHECKED_IMAGES, readable
from capstudy.graph.job import job
from capstudy.store.paths import BackbonePaths
from capstudy.store.tables import read_table
from capstudy.study.run import Run
from capstudy.training.device import choose_device
from capstudy.training.precision import fixed_bfloat16

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake):
    wildcards = snakemake.wildcards
    plan, extraction = Run.frozen().extraction(wildcards.backbone, wildcards.pack)
    device = choose_device(plan.study.compute.device, snakemake.threads)
    checked = readable(read_table(snakemake.input.checked_images, CHECKED_IMAGES))
    images = plan.planned_images()
    images = images[images["path"].isin(checked["path"])].drop_duplicates("digest")
    rows = images.set_index("digest").reindex(pack_digests(snakemake.output.vectors))
    at_hand = rows["path"].notna().to_numpy()
    # The plan identifies a synthetic scene by its settings. Only the table of checked images has
    # the digest of the scene's file.
    files = checked.set_index("path").loc[rows.loc[at_hand, "path"]].reset_index()
    paths = image_paths(plan.manifest.root, files)

    stored = BackbonePaths(extraction.key)
    revision = fetched_revision(stored.check("weights"))
    grid, backbone = int(wildcards.grid), load_backbone(extraction.backbone, revision)
    bfloat16, nothing = fixed_bfloat16(stored.precision(), device), [np.empty((0, 1))] * 2
    vectors, regions = extract(backbone, paths, grid, device, bfloat16) if paths else nothing
    write_pack(snakemake.output.vectors, vectors, at_hand)
    if grid:
        write_pack(snakemake.output.regions, regions, at_hand)
