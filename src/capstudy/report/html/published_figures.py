"""The papers' figures beside ours, and how the two settings differ."""

from dataclasses import replace

from capstudy.features.settings import BackboneSettings
from capstudy.report.score_cells import SYSTEM
from capstudy.report.table import Cell, Column, Detail, Name, Row, Table
from capstudy.study.papers import papers
from capstudy.study.plan import Plan
from capstudy.study.published import PublishedTable, published
from capstudy.systems.catalogue import describe, is_hidden
from capstudy.systems.neural.system import NeuralSystem


def with_published(plan: Plan, table: Table, theirs: PublishedTable) -> Table:
    """Add a paper's published rows to our table.

    Each published row goes beneath our row, or stands alone if this study lacks the system.
    """
    if not theirs.rows:
        return table
    rows, lacking, titles = [], dict.fromkeys(theirs.rows), {"human": "Human"}
    for paper in papers().values():
        titles |= paper.other_systems
    namesakes = {name for name in theirs.rows if not is_hidden(name, plan.study)}
    for row in table.rows:
        name = row.cells.get("system")
        # The papers judged captions against people's only.
        against = row.cells.get("against")
        comparable = not isinstance(against, Name) or against.key == "human"
        if isinstance(name, Name) and name.key in namesakes and comparable:
            lacking.pop(name.key, None)
            line = Detail("published", "published", theirs.cells(name.key))
            row = replace(row, details=[*row.details, line])
        rows.append(row)
    for key in lacking:
        name = Name(key, f"{titles.get(key, describe(key).title)}, published")
        cells: dict[str, Cell] = {"system": name, **theirs.cells(key)}
        rows.append(Row(cells, competes=False, group="published", published_by=theirs.citation))
    columns = table.columns or [
        SYSTEM,
        *(Column(key, plan.measures.titles[key]) for key in theirs.columns),
    ]
    note = (
        f"Published figures are those of {theirs.citation}, on COCO. See how this study differs "
        "before comparing them with ours."
    )
    return replace(table, columns=columns, rows=rows, notes=[*table.notes, note])


def differences(plan: Plan) -> Table:
    study, counts = plan.study, plan.manifest.counts
    facts = {name: each for name, each in published().papers.items() if name in plan.papers}
    backbone = "None"
    if study.backbone:
        tuned = study.image_vector == "fine-tuned"
        backbone = _described(
            study.detector_backbone if tuned else study.backbone, study.image_vector
        )
    if plan.systems.uses_detector:
        detector = _described(study.detector_backbone, study.detector.mode)
        backbone += f" for the image, and {detector} for the attributes"
    kept, sizes = (
        study.evaluation.references,
        {len(system.seeds) for system in plan.systems.of(NeuralSystem).values()},
    )
    ours = {
        "data": f"{study.data.name}, with {counts['train']:,} training and {counts['test']:,} "
        f"test images{f' in the first of {len(plan.folds)} folds' * bool(plan.folds)}"
        + ("" if study.language.is_english else f"; tokens: {study.language.label}"),
        "backbone": backbone,
        "references": f"{kept} seeded references an image" if kept else "All that an image has",
        "models": f"Ensembles of up to {max(sizes)}" if sizes - {1} else "Single models",
    }
    columns = [
        Column("aspect", ""),
        Column("ours", "This study", wraps=True),
        *(Column(key, paper.title, wraps=True) for key, paper in facts.items()),
    ]
    rows = [
        Row(
            {
                "aspect": aspect.title(),
                "ours": text,
                **{key: getattr(paper, aspect) for key, paper in facts.items()},
            }
        )
        for aspect, text in ours.items()
    ]
    note = (
        "Each of these moves every score. Compare the order of the systems and the gaps between "
        "them, not the scores themselves."
    )
    return Table("How this study differs from the papers", columns, rows, [note])


def _described(backbone: BackboneSettings, mode: str) -> str:
    if backbone.is_given:
        kind = "people's object labels" if backbone.source == "objects" else "read from files"
        return f"{backbone.name} ({kind})"
    return f"{backbone.name} ({mode}{', from random weights' if backbone.is_random else ''})"
