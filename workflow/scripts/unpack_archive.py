"""Unpack one archive of the manifest."""

from pathlib import Path
from typing import TYPE_CHECKING

from capstudy.data.archives import unpack
from capstudy.graph.job import job
from capstudy.study.downloads import known_downloads

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake):
    entry = known_downloads()[snakemake.wildcards.name]
    archive = next(
        archive for archive in entry.archives if archive.name == snakemake.wildcards.archive
    )
    unpack(archive, Path(snakemake.input.archive), Path(snakemake.output.marker).parent)
