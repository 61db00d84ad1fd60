"""Fetch one archive of the manifest."""

from pathlib import Path
from typing import TYPE_CHECKING

from capstudy.data.archives import download
from capstudy.graph.job import job, log
from capstudy.study.downloads import known_downloads

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake):
    entry = known_downloads()[snakemake.wildcards.name]
    archive = next(
        archive for archive in entry.archives if archive.name == snakemake.wildcards.archive
    )
    log.info("Fetching %s (%.2f GB). %s", archive.url, archive.size / 1e9, entry.terms)
    download(archive, Path(snakemake.output.archive))
