"""Draw synthetic scenes, then read them as any user's data is read."""

from pathlib import Path
from typing import TYPE_CHECKING

from capstudy.data.dataset import load_dataset
from capstudy.data.manifest import write_snapshot
from capstudy.data.scenes import draw_scenes
from capstudy.data.settings import DataSettings
from capstudy.graph.job import job
from capstudy.study.run import Run

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake):
    study = Run.frozen().using(snakemake.wildcards.images)[0].study
    assert study.data.scenes is not None
    draw_scenes(study.data.scenes, Path(snakemake.output.scenes))
    drawn = DataSettings(
        name=study.data.name, path=snakemake.output.scenes, scenes=study.data.scenes
    )
    write_snapshot(load_dataset(drawn, study.split), Path(snakemake.output.images).parent)
