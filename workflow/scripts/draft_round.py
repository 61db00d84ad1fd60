"""Draw up one round of human evaluation."""

from pathlib import Path
from typing import TYPE_CHECKING

from capstudy.analysis.overlap import equal_bins, overlap
from capstudy.data.results import read_results
from capstudy.data.stored import CAPTIONS, IMAGES, SplitCaptions
from capstudy.graph.job import job
from capstudy.human.sets import draw_up, images_for_checks, sample
from capstudy.store.tables import read_table
from capstudy.study.human import RoundSettings, Sampling
from capstudy.study.run import frozen_plan
from capstudy.systems.retrieval.stored import Neighbours

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake):
    settings = RoundSettings(**snakemake.params.round)
    sampling, folder = Sampling(**snakemake.params.sampling), Path(snakemake.output.key).parent
    images = read_table(snakemake.input.images, IMAGES).query("digest != ''")
    tables = [read_table(snakemake.input[split], CAPTIONS) for split in ("test", "val")]
    test, paths = SplitCaptions(tables[0]), images.set_index("image_id")["path"].to_dict()
    bins = [list(range(len(test.image_ids)))]
    if sampling.bins and sampling.neighbours:
        overlaps = overlap(Neighbours.load(snakemake.input.neighbours[0]), sampling.neighbours)
        bins = [rows.tolist() for rows in equal_bins(overlaps, sampling.bins)]
    bins = [[row for row in rows if test.image_ids[row] in paths] for rows in bins]
    sampled = sample(test.image_ids, bins, sampling.images, sampling.seed)

    results = dict(
        zip(settings.systems or (), map(read_results, snakemake.input.captions), strict=True)
    )
    captions = {name: {image: results[name][image] for image in sampled} for name in results}
    pictured, of_val = (table[table["image_id"].isin(paths)] for table in tables)
    is_sampled = pictured["image_id"].isin(sampled)
    spare, first = of_val if len(of_val) else pictured[~is_sampled], next(iter(results.values()))
    for_checks = images_for_checks(spare, pictured[is_sampled], settings.checks, first)
    language = frozen_plan(snakemake.wildcards.study).study.language
    draw_up(folder, settings, sampling, captions, (test, for_checks), paths, language).save(folder)
