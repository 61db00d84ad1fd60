"""The files that `capstudy score` is given, each read with the columns that were chosen for it."""

import logging
from collections.abc import Mapping
from dataclasses import replace
from itertools import chain
from typing import Any

from capstudy.data.caption_files import recognised
from capstudy.data.folders import list_files
from capstudy.data.ids import match_ids
from capstudy.data.readers.captions import open_file, read_file, references_of
from capstudy.data.readers.reader import InputFile
from capstudy.data.readers.reading import Reading, Source, merged_ids, total
from capstudy.data.readers.roles import REFERENCES, RESULTS, Role
from capstudy.data.readers.table import UnrecognisedError
from capstudy.data.reading_cache import cached_reading
from capstudy.data.results import refuse_other_ids, results_of
from capstudy.data.sense import Column
from capstudy.data.settings import ColumnSettings
from capstudy.errors import InputError, first_few
from capstudy.settings import checked
from capstudy.store.atomic import StrPath

log = logging.getLogger(__name__)

Columns = str | Mapping[str, Any] | None
"""`image_id=X,caption=Y`, or the same as a dictionary."""


class ScoredFiles:
    """Reads the files of results and references, and keeps a record of how each was read.

    `columns` applies to every file that has those columns. `of_results` and `of_references`
    override it.
    """

    def __init__(self, columns: Columns, of_results: Columns, of_references: Columns) -> None:
        self._shared = _parse(columns, "--columns")
        self._options_by_role = {
            RESULTS: _parse(of_results, "--results-columns"),
            REFERENCES: _parse(of_references, "--references-columns"),
        }
        self._results: dict[str, Reading] = {}
        self._references: Reading | None = None
        self._lacking: list[UnrecognisedError] = []
        self._shared_fits = False
        self.sources: list[Source] = []

    def results(self, path: StrPath) -> dict[str, str]:
        self._results[str(path)] = self._read(path, RESULTS, self._options_by_role[RESULTS])
        return results_of(self._results[str(path)])

    def references(self, path: StrPath, reader: str | None = None) -> dict[str, list[str]]:
        self._references = self._read(path, REFERENCES, self._options_by_role[REFERENCES], reader)
        return references_of(self._references)

    def captions(self, path: StrPath) -> dict[str, list[str]]:
        """Read training captions or a corpus, with the references' columns if the file has them."""
        shared = self._options_by_role[REFERENCES] or self._shared
        return references_of(self._read(path, REFERENCES, None, shared=shared))

    def column_of(self, given: object, role: Role) -> Column | None:
        """Return the column that the captions were read from, or None if they came from no file."""
        reading = self._results.get(str(given)) if role.is_results else self._references
        if isinstance(given, Mapping) or not reading:
            return None
        chosen = self._options_by_role[role] or self._shared
        unread = () if chosen and chosen.captions else reading.unread
        return Column(role.option("caption", *unread[:2]), unread)

    def checked(self, name: str, results: Mapping[str, str]) -> Mapping[str, str]:
        """Return the results to score, after checking that their ids clearly name the images."""
        if self._lacking and not self._shared_fits:
            raise self._lacking[0]
        if not (references := self._references):
            return results
        source, known = references.source, set(references.columns["image_id"])
        for reading in self._results.values():
            if (reading.source.path, reading.source.columns) == (source.path, source.columns) and (
                self._shared and self._shared.captions
            ):
                raise InputError(
                    f"{source.path}: --columns chooses the same captions as results and as "
                    "references; use --results-columns and --references-columns"
                )
        column = source.columns["image_id"]
        refuse_other_ids(name, results, known, column, references.other_ids, REFERENCES)
        if not references.only_flagged:
            return results
        left = {
            given_id
            for given_id, i in match_ids(results, known).items()
            if i in references.only_flagged
        }
        if left:
            message = "%s: not scoring the images whose references are all flagged (%d): %s"
            log.warning(message, name, len(left), first_few(sorted(left)))
        return {image: caption for image, caption in results.items() if image not in left}

    def _read(
        self,
        path: StrPath,
        role: Role,
        role_columns: ColumnSettings | None,
        reader: str | None = None,
        shared: ColumnSettings | None = None,
    ) -> Reading:
        shared = shared or self._shared
        file = open_file(path, role, role_columns or shared)
        try:
            reading = _read_any(file, reader)
            self._shared_fits |= role_columns is None
        except UnrecognisedError as lack:
            if role_columns or not shared:
                raise
            self._lacking.append(lack)
            try:
                reading = _read_any(file.without_columns(), reader)
            except UnrecognisedError:
                raise lack from None
        log.info("Read %s", reading.source)
        self.sources.append(reading.source)
        return reading


def _read_any(file: InputFile, reader: str | None) -> Reading:
    """Read a file's captions, or the captions that a study would find in a folder."""
    folder = file.path
    if file.role == REFERENCES and not (reader or folder.is_dir()):
        return cached_reading(file, lambda: read_file(file))
    if not folder.is_dir() or reader == "sidecars":
        return read_file(file, reader)
    first, *rest = readings = list(
        recognised(folder, list_files(folder), file.role, file.columns, reader).values()
    )
    if not rest:
        return first
    parts = {
        part: list(chain.from_iterable(reading.columns[part] for reading in readings))
        for part in ("image_id", "caption")
    }
    if len(set(parts["image_id"])) < sum(reading.source.images for reading in readings):
        raise InputError(f"{folder}: several of its files use the same ids; give one of the files")
    source = replace(total([reading.source for reading in readings]), path=str(folder))
    only_flagged = frozenset().union(*(reading.only_flagged for reading in readings))
    return Reading(source, parts, [], merged_ids(readings), only_flagged, first.unread)


def _parse(columns: Columns, option: str) -> ColumnSettings | None:
    if not isinstance(columns, str):
        return checked(ColumnSettings, dict(columns), option) if columns else None
    values: dict[str, Any] = {}
    for choice in columns.split(","):
        part, _, name = map(str.strip, choice.partition("="))
        if not name or (part in values and part != "caption"):
            raise InputError(
                f"{option} takes choices such as image_id=X,caption=Y, not {columns!r}"
            )
        values.setdefault(part, []).append(name)
    chosen = {part: names if names[1:] else names[0] for part, names in values.items()}
    return checked(ColumnSettings, chosen, option)
