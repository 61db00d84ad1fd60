"""The report of `capstudy score --report`: the scores and the browser, with no study."""

from itertools import cycle
from pathlib import Path

from capstudy.data.folders import image_files
from capstudy.metrics.comparison import Comparison
from capstudy.report.html.captions import Shown, Texts, caption_data
from capstudy.report.html.folder import PageFolder
from capstudy.report.printout import as_table
from capstudy.report.table_formats import Origin
from capstudy.report.terms import measure_terms
from capstudy.store.edits import sparing_edits
from capstudy.store.progress import progress
from capstudy.text.language import language_of

_COLOURS = ("#0072B2", "#E69F00", "#009E73", "#D55E00", "#CC79A7", "#56B4E9")


def write_results_page(
    comparison: Comparison, folder: Path, images: Path | None, language: str | None
) -> Path:
    """Write the report and return its page. An earlier report stays until this one is complete."""
    with sparing_edits(folder, replaces_all=True) as scratch:
        _write(comparison, scratch, images, language)
    return folder / "index.html"


def _write(comparison: Comparison, folder: Path, images: Path | None, language: str | None) -> None:
    ids, texts, table = comparison.image_ids, Texts(), as_table(comparison)
    files = image_files(images, ids) if images else []
    systems = [
        Shown(name, name, colour, system.captions, system.statistics)
        for (name, system), colour in zip(comparison.systems.items(), cycle(_COLOURS), strict=False)
    ]
    data = caption_data(ids, systems, comparison.references or [[]] * len(ids), texts)
    page = PageFolder(folder, Origin("", language=language_of(language).code))
    if files:
        from capstudy.features.thumbnails import SIDE, as_jpeg

        (page.files / "test").mkdir()
        for row, file in enumerate(progress(files, len(files), "Pictures")):
            (page.files / f"test/{row}.jpg").write_bytes(as_jpeg(file, SIDE))
    page.browser(data | {"pictures": [1] * len(files), "texts": list(texts.numbers)})
    terms = (
        term for column in table.columns for term in measure_terms(column.key, str(column.title))
    )
    page.write(
        "results.html",
        scores=page.table("scores", table),
        terms=list(dict.fromkeys(terms)),
        comparison=comparison,
    )
