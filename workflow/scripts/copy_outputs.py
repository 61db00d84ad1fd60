"""Copy the outputs of a job that has the same key as this one."""

import shutil
from pathlib import Path
from typing import TYPE_CHECKING

from capstudy.graph.job import job, log
from capstudy.store.atomic import atomic
from capstudy.store.paths import FITTED_FILES
from capstudy.systems.custom.system import whole_fit

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake):
    for original, copy in zip(snakemake.input.originals, snakemake.output, strict=True):
        log.info("Copying %s, which was made from the same inputs and settings.", original)
        # A user's system keeps what it has fitted in a folder beside its record.
        if Path(original).with_name(FITTED_FILES).is_dir() and (fitted := whole_fit(original)):
            shutil.rmtree(Path(copy).with_name(FITTED_FILES), ignore_errors=True)
            shutil.copytree(fitted, Path(copy).with_name(FITTED_FILES))
        with atomic(copy) as temporary:
            shutil.copyfile(original, temporary)
