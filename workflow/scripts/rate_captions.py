"""Have the judge rate one system's captions."""

from typing import TYPE_CHECKING

from capstudy.data.image import Image
from capstudy.data.results import read_results
from capstudy.data.stored import read_split
from capstudy.graph.job import job
from capstudy.metrics.judge.rating import Rater
from capstudy.metrics.judge.stored import StoredRatings
from capstudy.study.run import frozen_plan
from capstudy.study.scoring import judge_device

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake, to_lower="evaluation.judge.batch_size"):
    plan = frozen_plan(snakemake.wildcards.study)
    captions, files = (
        read_results(snakemake.input.captions),
        plan.image_files(snakemake.wildcards.split),
    )
    references = {
        image: tuple(texts)
        for table in map(read_split, snakemake.input.references)
        for image, texts in zip(table.image_ids, table.references, strict=True)
    }
    images = [Image(image, files[image], references.get(image, ())) for image in captions]
    assert plan.study.evaluation.judge
    rater = Rater(plan.study.evaluation.judge, plan.judge, judge_device(plan, snakemake.threads))
    ratings = dict(zip(captions, rater.of(list(captions.values()), images), strict=True))
    StoredRatings(rater.signature, ratings).save(snakemake.output.ratings)
