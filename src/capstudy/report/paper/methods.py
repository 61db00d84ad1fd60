"""A paragraph of methods in LaTeX, written from a study, with BibTeX for what it used."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator

from capstudy import __version__
from capstudy.analysis.results import Results
from capstudy.citations import Work
from capstudy.features.settings import BackboneSettings
from capstudy.metrics.info import BuiltInMetric
from capstudy.report.latex_text import font_commands, latex_text
from capstudy.report.paper import works
from capstudy.report.targets import claims
from capstudy.study.model import UNNAMED
from capstudy.study.plan import Plan
from capstudy.systems.description import FANG_2015

_SPLITS = {
    "auto": "",
    "official": "in its official split",
    "karpathy": "in the split of Karpathy and Fei-Fei",
    "devlin": "with its validation set halved at random",
    "lists": "in a split that was given as lists",
    "seeded": "split at random",
    "cross-validation": "in one fold of a cross-validation",
}


def reads(plan: Plan) -> list[str]:
    return [plan.paths.verdicts(), plan.paths.scores(plan.rows[0].name, "test")]


class _Bibliography(dict[str, Work]):
    """The works that have been cited so far, by their keys."""

    def cite(self, latex: str, *sources: Work) -> str:
        cited = {work.key: work for work in sources}
        self.update(cited)
        return latex + (rf"~\cite{{{','.join(cited)}}}" if cited else "")

    def named(self, name: str) -> str:
        """Return a data set's or a backbone's name, citing any works that the name points to."""
        found = (work for pattern, work in works.BY_NAME.items() if re.search(pattern, name))
        return self.cite(latex_text(name), *found)


def _listed(items: Iterable[str]) -> str:
    *first, last = items
    return f"{', '.join(first)} and {last}" if first else last


def _backbone(backbone: BackboneSettings, tuned: bool, cited: _Bibliography) -> str:
    if backbone.source == "objects":
        return cited.cite(
            "people's object labels, in place of the photographs", works.OBJECT_COUNTS
        )
    mode = "fine-tuned" if tuned else "precomputed" if backbone.is_given else "frozen"
    return f"{cited.named(backbone.name)} ({mode}{', from random weights' * backbone.is_random})"


def _data(plan: Plan, cited: _Bibliography) -> Iterator[str]:
    study, counts = plan.study, plan.manifest.counts
    name = "synthetic scenes" if study.data.scenes else cited.named(study.data.name)
    kinds = {"train": "training", "val": "validation", "test": "test"}
    sizes = _listed(f"{counts[split]:,} {kind}" for split, kind in kinds.items() if counts[split])
    sizes += " images"
    if study.data == UNNAMED:
        yield f"We used {sizes}."
    elif folds := len(plan.folds):
        yield f"We used {name}, by {folds}-fold cross-validation; the first fold has {sizes}."
    else:
        sources = [works.KARPATHY_SPLIT] if study.split.method == "karpathy" else []
        data = ", ".join(filter(None, [name, cited.cite(_SPLITS[study.split.method], *sources)]))
        yield f"We used {data}, with {sizes}."
    if not study.language.is_english:
        yield f"Captions were tokenized as {latex_text(study.language.label)}."
    tuned = study.image_vector == "fine-tuned"
    if study.backbone:
        backbone = _backbone(study.detector_backbone if tuned else study.backbone, tuned, cited)
        yield f"Image vectors came from {backbone}."
    if plan.systems.uses_detector:
        backbone = _backbone(study.detector_backbone, study.detector.mode == "fine-tuned", cited)
        yield (
            f"A detector for up to {study.detector.words:,} words was trained on {backbone} "
            f"by {cited.cite('noisy-OR multiple-instance learning', FANG_2015)}."
        )


def _systems(plan: Plan, cited: _Bibliography) -> Iterator[str]:
    # Systems that are from one paper are named together, with all the works that they rest on.
    groups: dict[Work | None, tuple[list[str], list[Work]]] = {}
    for system in plan.rows:
        cites = [work for part in system.parts or [system] for work in part.explanation()[1]]
        names, sources = groups.setdefault(next(iter(cites), None), ([], []))
        names.append(latex_text(system.title))
        sources.extend(cites)
    named = (cited.cite(_listed(names), *sources) for names, sources in groups.values())
    yield f"We compared {'; '.join(named)}."
    by_seeds: dict[int, list[str]] = {}
    for system in (system for system in plan.rows if len(system.seeds) > 1):
        by_seeds.setdefault(len(system.seeds), []).append(latex_text(system.title))
    for seeds, titles in by_seeds.items():
        yield f"{_listed(titles)} {'were' if titles[1:] else 'was'} trained from {seeds} seeds."
    trained = [system for system in plan.systems.rows if system.is_trained]
    if trained and plan.study.replicates > 1:
        yield f"All training was replicated {plan.study.replicates} times, from different seeds."
    elif any(len(system.seeds) < 2 for system in trained):
        yield f"Each {'other ' * bool(by_seeds)}model was trained once."


def _evaluation(results: Results, cited: _Bibliography) -> Iterator[str]:
    plan, kept = results.plan, results.study.evaluation.references
    statistics = results.statistics(reads(plan)[1])
    metrics = []
    for metric in statistics.metrics:
        name, sources = next(iter(metric.titles.values())), tuple[Work, ...]()
        if isinstance(metric, BuiltInMetric):
            name, sources = metric.name_in_prose or name, metric.cites
        metrics.append(cited.cite(latex_text(name), *sources))
    # LaTeX breaks lines only at spaces.
    signature = latex_text(statistics.signature.replace("|", " | "))
    against = f", against {f'{kept} sampled' if kept else 'all'} references of each image"
    yield (
        f"Test captions were scored with {_listed(metrics)}"
        f"{against * plan.manifest.has_references}. The 95\\% intervals "
        "are from 1,000 bootstrap resamples of the images."
    )
    yield rf"The scorer's signature is \texttt{{{signature}}}."
    if families := Counter(
        finding.claim.family for finding in claims.tested(results) if finding.estimate
    ):
        sizes = _listed(map(str, families.values()))
        yield (
            f"We tested {families.total()} claims about differences of scores"
            f"{f', in families of {sizes}' * (len(families) > 1)}. Their intervals combine the "
            "variances over images and, where there are several, over seeds and "
            f"{cited.cite('judges', works.COMBINED_INTERVALS)}"
            r", and those of a family hold together with 95\% "
            "confidence by the max-$t$ method."
        )
        if plan.folds:
            shared = cited.cite("shared training images", works.CROSS_VALIDATED_INTERVALS)
            yield f"They allow for the folds' {shared}."


def methods(results: Results) -> tuple[str, str]:
    """Return the paragraph of methods, and the BibTeX entries that it cites."""
    plan, cited = results.plan, _Bibliography()
    software = cited.cite(f"capstudy {__version__} on Snakemake", works.SNAKEMAKE)
    sentences = [*_data(plan, cited), *_systems(plan, cited), *_evaluation(results, cited)]
    text = "\n".join([*sentences, f"The study was run with {software}."])
    entries = "\n\n".join(cited[key].bibtex for key in sorted(cited))
    return "\n".join([*font_commands(text)[0], text, ""]), entries + "\n"
