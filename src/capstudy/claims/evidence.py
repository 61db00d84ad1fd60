"""What a study's stored results have to say on each claim."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from capstudy.analysis.overlap import extremes
from capstudy.analysis.repetition import seen_in
from capstudy.analysis.results import Results
from capstudy.claims.bootstrap import Side
from capstudy.claims.dependencies import single_models, skip_reason
from capstudy.claims.verdicts import Evidence
from capstudy.human.tally import verdict
from capstudy.metrics.metric import Floats
from capstudy.metrics.statistics import Statistics
from capstudy.report import judged
from capstudy.report.systems import title
from capstudy.study.claims import JUDGED, Claim
from capstudy.systems.stored import DECODE_SCORES, DECODES, PERPLEXITY
from capstudy.text.tokenizer import tokenize_all

ENOUGH_SEEDS = 3
_PASSING = {"better": ["better"], "better_or_equal": ["better", "equal"]}


def _percentage(totals: Floats) -> Floats:
    return 100 * totals[..., 0] / totals[..., 1]


def _perplexity(totals: Floats) -> Floats:
    return np.exp(totals[..., 0] / totals[..., 1])


def _counted(values: object) -> Floats:
    column = np.asarray(values, float)
    return np.column_stack([column, np.ones_like(column)])


class EvidenceLoader:
    def __init__(self, results: Results) -> None:
        self.results, self.plan, self.study = results, results.plan, results.study

    def on(self, claim: Claim) -> Evidence:
        if reason := skip_reason(self.plan, claim):
            return Evidence(None, reason)
        rows = np.arange(len(self.results.test_ids))
        if claim.images != "all":
            rows = extremes(self.results.overlap(), self.study.overlap.share)[claim.images]
        if claim.metric in JUDGED:
            return self._judged(claim, [self.results.test_ids[row] for row in rows])
        sides = []
        for system, beam in zip(claim.systems, claim.beams or (None, None), strict=True):
            models, score = self._measure(claim, system, beam)
            if not models:
                return Evidence(None, f"{claim.metric} was not computed for {system}.")
            sides.append(Side(system, [model[rows] for model in models], score))
        return Evidence((sides[0], sides[1]), self._scope(sides))

    def _measure(
        self, claim: Claim, system: str, beam: int | None
    ) -> tuple[list[Floats], Callable[[Floats], Floats]]:
        results, members = self.results, single_models(self.plan, claim, system)
        if claim.metric == "perplexity":
            files = [f"decodes/{system}/{member}.perplexity.json" for member in members]
            records = (
                results.record(file, PERPLEXITY)
                for file in files or [str(self.study.perplexity_file(system))]
            )
            return [
                np.column_stack([own["test_nats"], own["test_tokens"]]) for own in records
            ], _perplexity
        beam = beam or (self.study.neural[system].settings.search.beam if members else None)
        if claim.metric == "seen_in_training":
            decodes = (results.table(f"decodes/{system}/{own}.parquet", DECODES) for own in members)
            captions = [
                own.loc[(own["split"] == "test") & (own["beam"] == beam), "caption"].tolist()
                for own in decodes
            ] or [results.captions(system)]
            seen = (seen_in(self._training, tokenize_all(own)) for own in captions)
            return list(map(_counted, seen)), _percentage
        scored = self._decoded(system, members, beam) if members else [results.statistics(system)]
        found = [measure for own in scored if (measure := own.measure(claim.metric))]
        return [array for array, _ in found], found[0][1] if found else _percentage

    def _decoded(self, system: str, members: list[str], beam: int | None) -> list[Statistics]:
        scores = self.results.table(f"decodes/{system}/scores.parquet", DECODE_SCORES)
        scores, every = (
            scores[scores["split"] == "test"],
            Statistics.load(self.results.path(f"decodes/{system}/statistics.parquet")),
        )
        rows = np.arange(every.images).reshape(len(scores), -1)
        wanted = scores["member"].isin(members) & (scores["beam"] == beam)
        return [every.subset(own) for own in rows[wanted.to_numpy()]]

    @cached_property
    def _training(self) -> set[str]:
        return set(self.results.human_captions("train").tokens)

    def _judged(self, claim: Claim, images: list[str]) -> Evidence:
        """From the round that has the most images judged for both systems as they are today."""
        best: list[Floats] = []
        for own in judged.judged_rounds(self.results, [JUDGED[claim.metric]]):
            if not set(claim.systems) <= set(own.current):
                continue
            votes = [own.tallies[JUDGED[claim.metric]].votes.get(s, {}) for s in claim.systems]
            both = [image for image in images if all(image in side for side in votes)]
            if len(both) > (len(best[0]) if best else 0):
                passing = _PASSING.get(claim.metric, ["pass"])
                best = [_counted([verdict(side[i], passing) for i in both]) for side in votes]
        if not best:
            return Evidence(None, "Awaits judgments of both systems' present captions.")
        one, other = (
            Side(system, [own], _percentage)
            for system, own in zip(claim.systems, best, strict=True)
        )
        return Evidence((one, other), self._scope([one, other]))

    def _scope(self, sides: list[Side]) -> str:
        """Whether the verdict reaches past the models that happened to be trained."""
        trained = {own.name: own for own in sides if own.name not in ("1nn", "knn")}
        few = [name for name, own in trained.items() if len(own.models) < ENOUGH_SEEDS]
        if not few:
            return "Seeds are resampled as well as images." if trained else ""
        if len(trained) == 1:
            return f"Fewer than {ENOUGH_SEEDS} seeds: about the trained model only."
        lacking = f" of {title(self.plan, few[0])}" if len(few) == 1 else ""
        return (
            f"Fewer than {ENOUGH_SEEDS} seeds{lacking}: about these two models only, not their "
            "architectures."
        )
