"""Have the judge answer the draft of one round."""

from pathlib import Path
from typing import TYPE_CHECKING

from capstudy.graph.job import job
from capstudy.human.model_judge import answer_round
from capstudy.human.model_judgments import MODEL_JUDGMENTS
from capstudy.human.rounds import Round
from capstudy.store.records import write_record
from capstudy.study.run import frozen_plan
from capstudy.study.scoring import judge_device

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake, to_lower="evaluation.judge.batch_size"):
    plan, draft = (
        frozen_plan(snakemake.wildcards.study),
        Round.load(Path(snakemake.input.key).parent),
    )
    device = judge_device(plan, snakemake.threads)
    judgments = answer_round(draft, Path(plan.manifest.root), plan.judge, device)
    write_record(snakemake.output.judgments, judgments.model_dump(mode="json"), MODEL_JUDGMENTS)
