"""Compare the metrics with one set of ratings: the experts', CrowdFlower's or the user's own."""

from pathlib import Path
from typing import TYPE_CHECKING

from capstudy.analysis.stored import AGREEMENT
from capstudy.data.objects import read_objects
from capstudy.data.rated_pairs import read_crowdflower, read_expert, read_own_ratings
from capstudy.data.stored import read_split
from capstudy.graph.job import job
from capstudy.metrics.agreement import metric_agreement
from capstudy.store.records import write_record
from capstudy.study.run import frozen_plan
from capstudy.study.scoring import scorer_options

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake):
    plan = frozen_plan(snakemake.wildcards.study)
    inputs, name = plan.metric_inputs, snakemake.wildcards.get("ratings", "expert")
    images: Path | dict[str, Path] = Path(plan.manifest.root)
    if name == "own":
        tables = map(read_split, snakemake.input.captions)
        references = {
            image: texts
            for table in tables
            for image, texts in zip(table.image_ids, table.by_image(table.texts), strict=True)
        }
        rated = read_own_ratings(next(iter(inputs.own_ratings)), references)
        images = plan.image_files("train", "val", "test")
    else:
        files = plan.ratings if name == "expert" else inputs.crowdflower
        assert files is not None
        read = read_expert if name == "expert" else read_crowdflower
        rated = read(files.ratings, files.captions)
    agreement = metric_agreement(
        rated,
        # Flickr8k's ratings alone would cost a judge over 50,000 requests.
        [name for name in snakemake.params.scoring["metrics"] if name != "judge"],
        images=images,
        objects=read_objects(inputs.objects),
        **scorer_options(plan, snakemake.input.prepared),
    )
    write_record(snakemake.output.agreement, agreement.record(), AGREEMENT)
