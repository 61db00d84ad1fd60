"""Features with a row for each image: Parquet, and the TSV files of bottom-up attention."""

from base64 import b64decode
from collections.abc import Collection, Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from capstudy.data.readers.table import cell_text
from capstudy.errors import InputError, first_few
from capstudy.features.given.source import ID_NAMES, VALUE_NAMES, Features, Source, reading

_ROWS_AT_ONCE = 16


class ParquetFeatures(Source):
    """A column of ids, and a column that holds a list of numbers or a list of such lists."""

    def __init__(self, path: Path) -> None:
        self.files, self._path = [path], path
        with reading(path, pa.ArrowException):
            names = pq.read_schema(path).names
        self._ids = next((name for name in ID_NAMES if name in names), "")
        self._values = [name for name in VALUE_NAMES if name in names]
        if not (self._ids and self._values):
            raise InputError(
                f"{path} needs the columns `image_id` and `features`; it has {first_few(names)}."
            )

    def ids(self) -> list[str]:
        with reading(self._path, pa.ArrowException):
            return list(
                map(cell_text, pq.read_table(self._path, columns=[self._ids])[0].to_pylist())
            )

    def read(self, wanted: Collection[int]) -> Iterator[tuple[int, Features]]:
        with (
            reading(self._path, pa.ArrowException),
            pq.ParquetFile(self._path, buffer_size=2**20, pre_buffer=False) as file,
        ):
            batches = file.iter_batches(_ROWS_AT_ONCE, columns=self._values, use_threads=False)
            rows = (row for batch in batches for row in zip(*batch.columns, strict=True))
            for position, cells in enumerate(rows):
                if position in wanted:
                    lists = (
                        cell.values.to_numpy(zero_copy_only=False)
                        for cell in cells
                        if cell.is_valid
                    )
                    yield (
                        position,
                        Features.of(np.stack(a) if a.dtype == object else a for a in lists),
                    )


class BottomUp(Source):
    """The files of Anderson et al. 2018, which have no header.

    A line begins with the image's id. It ends with the number of boxes, the boxes, and their
    features as float32 in base64. LXMERT's files, which have more columns, begin and end alike.
    """

    def __init__(self, path: Path) -> None:
        self.files, self._path = [path], path

    def _lines(self) -> Iterator[bytes]:
        with reading(self._path), self._path.open("rb", buffering=2**20) as file:
            yield from (line for line in file if not line.isspace())

    def ids(self) -> list[str]:
        return [line.partition(b"\t")[0].decode("utf-8-sig", "replace") for line in self._lines()]

    def read(self, wanted: Collection[int]) -> Iterator[tuple[int, Features]]:
        for position, line in enumerate(self._lines()):
            if position in wanted:
                with reading(Path(f"{self._path}, line {position + 1},")):
                    *_, count, _, text = line.rstrip().split(b"\t")
                    # Under Python 3, the original script writes the text as b'...'.
                    data = b64decode(text.removeprefix(b"b'").removesuffix(b"'"), validate=True)
                    regions = np.frombuffer(data, np.float32).reshape(int(count), -1)
                yield position, Features(regions=regions)
