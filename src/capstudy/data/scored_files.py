"""The files that `capstudy score` is given, each read with the columns that were chosen for it."""

import logging
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path
from statistics import median
from typing import Any

from capstudy.data.caption_files import recognised
from capstudy.data.evidence import KnownImages, checked_results
from capstudy.data.folders import list_files
from capstudy.data.ids import match_ids
from capstudy.data.readers.advice import OtherFile, advice, id_columns, id_offers
from capstudy.data.readers.captions import read_file, references_of
from capstudy.data.readers.columns import DIGEST
from capstudy.data.readers.decoding import UnrecognisedError
from capstudy.data.readers.headers import OUTPUT, TRUTH, named
from capstudy.data.readers.reader import InputFile
from capstudy.data.readers.reading import Reading, Source, merged_ids, total
from capstudy.data.readers.roles import REFERENCES, RESULTS, Role
from capstudy.data.readers.rows import caption_table
from capstudy.data.readers.table import Table
from capstudy.data.reading_cache import cached_reading
from capstudy.data.results import results_of
from capstudy.data.sense import Column
from capstudy.data.settings import ColumnSettings
from capstudy.errors import InputError, first_few
from capstudy.settings import checked
from capstudy.store.atomic import StrPath

log = logging.getLogger(__name__)

Columns = str | Mapping[str, Any] | None
"""`image_id=X,caption=Y`, or the same as a dictionary."""
Results = Mapping[str, str]
References = Mapping[str, Sequence[str]]


class ScoredFiles:
    """Reads the results and their references, and checks each against the other.

    Each is a file or a dictionary by image id. `columns` applies to every file that has those
    columns, and `of_results` and `of_references` override it.
    """

    def __init__(self, columns: Columns, of_results: Columns, of_references: Columns) -> None:
        self._shared = _parse(columns, "--columns")
        self._options_by_role = {
            RESULTS: _parse(of_results, "--results-columns"),
            REFERENCES: _parse(of_references, "--references-columns"),
        }
        self._files: dict[Path, InputFile] = {}
        self._readings: dict[tuple[Role, Path], tuple[InputFile, Reading]] = {}
        self._lacking: list[UnrecognisedError] = []
        self._shared_fits = False
        self.sources: list[Source] = []

    def read(
        self,
        systems: Mapping[str, Path | Results],
        references: Path | References | None,
        reader: str | None,
    ) -> tuple[dict[str, Results], References | None]:
        """Return each system's results, and the references if there are any."""
        other = OtherFile(lambda: self._id_columns(references))
        results = {
            name: results_of(self._read(given, RESULTS, other))
            if isinstance(given, Path)
            else given
            for name, given in systems.items()
        }
        by_image = references
        known = KnownImages(
            references if isinstance(references, Mapping) else (), "", {}, REFERENCES
        )
        if isinstance(by_image, Path):
            lengths = [len(str(text)) for each in results.values() for text in each.values()]
            other = OtherFile(lambda: self._ids_of(systems, results), median(lengths or [0]))
            reading = self._read(by_image, REFERENCES, other, reader)
            by_image = references_of(reading)
            ids, column = set(reading.columns["image_id"]), reading.source.columns["image_id"]
            known = KnownImages(ids, column, reading.other_ids, REFERENCES)
        if self._lacking and not self._shared_fits:
            raise self._lacking[0]
        if by_image is None:
            return results, None
        for name, given in systems.items():
            file, reading = self._reading_of(given, RESULTS) or (
                None,
                _as_reading(name, results[name]),
            )
            self._refuse_one_column(reading, references)
            chosen = file.columns if file else ColumnSettings()
            reading = checked_results(reading, chosen, RESULTS, known, by_image)
            results[name] = self._unflagged(name, results_of(reading), references)
            self._refuse_unmatched(name, results[name], given, references, known)
        return results, by_image

    def captions(self, path: StrPath) -> dict[str, list[str]]:
        """Read training captions or a corpus, with the references' columns if the file has them."""
        shared = self._options_by_role[REFERENCES] or self._shared
        return references_of(self._with_shared(self._file(Path(path)), shared, None)[1])

    def column_of(self, given: object, role: Role) -> Column | None:
        """Return the column that the captions were read from, or None if they came from no file."""
        if not (found := self._reading_of(given, role)):
            return None
        file, reading = found
        header = reading.source.columns.get("caption", "")
        is_misplaced = bool(named([header], TRUTH if role.is_results else OUTPUT))
        return Column(role, reading.samples, bool(file.columns.captions), is_misplaced)

    def _reading_of(self, given: object, role: Role) -> tuple[InputFile, Reading] | None:
        return self._readings.get((role, given)) if isinstance(given, Path) else None

    def _file(self, path: Path) -> InputFile:
        return self._files.setdefault(path, InputFile(path))

    def _table(self, given: object, role: Role) -> Table | None:
        """Parse a file again, for the advice of a refusal."""
        if not isinstance(given, Path) or given.is_dir():
            return None
        chosen = self._options_by_role[role] or ColumnSettings()
        try:
            return caption_table(self._file(given).again(columns=chosen, role=role))
        except InputError:
            return None

    def _id_columns(self, given: object, role: Role = REFERENCES) -> list[Collection[str]]:
        if isinstance(given, Mapping):
            return [given]
        table = self._table(given, role)
        return list(id_columns(table).values()) if table else []

    def _ids_of(
        self, systems: Mapping[str, object], results: Mapping[str, Results]
    ) -> list[Collection[str]]:
        """Return the systems' ids. Where a file was read with none, any of its columns may be."""
        ids: list[Collection[str]] = [*results.values()]
        for given in systems.values():
            found = self._reading_of(given, RESULTS)
            if found and found[1].source.columns["image_id"] == DIGEST:
                ids += self._id_columns(given, RESULTS)
        return ids

    def _refuse_one_column(self, results: Reading, references: object) -> None:
        found = self._reading_of(references, REFERENCES)
        if found and self._shared and self._shared.captions and found[1].source == results.source:
            raise InputError(
                f"{references}: --columns chooses the same captions as results and as references; "
                "use --results-columns and --references-columns"
            )

    def _refuse_unmatched(
        self, name: str, results: Results, given: object, references: object, known: KnownImages
    ) -> None:
        """Refuse results whose ids are not the references', if other columns would match."""
        if 2 * len(match_ids(results, known.ids)) > len(results):
            return
        sides: list[tuple[object, Role, list[Collection[str]]]]
        sides = [(given, RESULTS, [known.ids]), (references, REFERENCES, [results])]
        for file, role, ids in [*sides, (given, RESULTS, self._id_columns(references))]:
            table, found = self._table(file, role), self._reading_of(file, role)
            if table and found and ids:
                read = table.prefix + found[1].source.columns["image_id"].removeprefix(table.prefix)
                offers = id_offers(table, OtherFile(ids.copy))
                if offers and read not in offers:
                    raise InputError(
                        f"{name} has other ids than the references, such as "
                        f"{first_few(results, 3)}; {advice(role, image_id=offers)}"
                    )

    def _unflagged(self, name: str, results: Results, references: object) -> Results:
        found = self._reading_of(references, REFERENCES)
        if not (found and (flagged := found[1].only_flagged)):
            return results
        ids = match_ids(results, found[1].columns["image_id"])
        if left := {given for given, image in ids.items() if image in flagged}:
            message = "%s: not scoring the images whose references are all flagged (%d): %s"
            log.warning(message, name, len(left), first_few(sorted(left)))
        return {image: caption for image, caption in results.items() if image not in left}

    def _read(self, path: Path, role: Role, other: OtherFile, reader: str | None = None) -> Reading:
        file = self._file(path).again(role=role, other=other)
        if role_columns := self._options_by_role[role]:
            file = file.again(columns=role_columns)
        shared = None if role_columns else self._shared
        self._readings[role, path] = self._with_shared(file, shared, reader)
        return self._readings[role, path][1]

    def _with_shared(
        self, file: InputFile, shared: ColumnSettings | None, reader: str | None
    ) -> tuple[InputFile, Reading]:
        """Read a file with the shared columns, or without them if it lacks one."""
        try:
            used = file.again(columns=shared) if shared else file
            reading = _read_any(used, reader)
            self._shared_fits |= bool(shared)
        except UnrecognisedError as lack:
            if not shared:
                raise
            self._lacking.append(lack)
            try:
                used, reading = file, _read_any(file, reader)
            except UnrecognisedError:
                raise lack from None
        log.info("Read %s", reading.source)
        self.sources.append(reading.source)
        return used, reading


def _as_reading(name: str, results: Results) -> Reading:
    columns = {"image_id": list(results), "caption": list(results.values())}
    return Reading(
        Source(name, "", {}, len(results), len(results)), columns, [], {}, frozenset(), {}
    )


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
    return Reading(source, parts, [], merged_ids(readings), only_flagged, {})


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
