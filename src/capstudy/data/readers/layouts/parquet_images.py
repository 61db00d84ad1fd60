"""Parquet files that hold the images' bytes, as Hugging Face's data sets and img2dataset's do."""

from collections.abc import Iterator

from capstudy.data.readers.cells import labels_at
from capstudy.data.readers.columns import FILES, IDS, WEAK_IDS, first_column, is_caption_name
from capstudy.data.readers.parquet import image_leaves, open_parquet
from capstudy.data.readers.reader import InputFile, ShardReader
from capstudy.data.readers.roles import DATA
from capstudy.data.readers.table import Table
from capstudy.errors import InputError, first_few

# The column that numbers the rows from 0. In a study, an id from this column is replaced by the
# digest of the row's image.
ROW = "row"


class ParquetImages(ShardReader):
    def recognises(self, file: InputFile) -> bool:
        return file.is_parquet and file.path.is_file() and bool(_leaves(file))

    def read(self, file: InputFile) -> Table:
        table = file.table
        assert table is not None
        # Hugging Face leaves out the path of an image that was never a file.
        names = [first_column(table, name) for name in (*IDS, *FILES, *WEAK_IDS, "key")]
        ids = (name for name in names if name and all(labels_at(table, name, file.role)))
        if not table.find(ROW):
            table = table.with_column(ROW, range(len(table.rows)))
        image_id = next(ids, ROW if file.role == DATA else None)
        if not (image_id or file.columns.image_id):
            raise InputError(
                f"{file.path} has no ids or file names for its images; to number them from 0, "
                f"write {file.role.option('image_id', ROW)}"
            )
        named = any(is_caption_name(name, file.columns, file.role) for name in table.header)
        caption = (
            None if named else first_column(table, "txt", "reference_strs", "annotations_captions")
        )
        return table.with_defaults(image_id=image_id, caption=caption)

    def images(self, file: InputFile) -> Iterator[tuple[int, str, bytes]]:
        columns = {leaf.partition(".")[0]: leaf for leaf in _leaves(file)}
        column = file.columns.file if file.columns.file in columns else next(iter(columns))
        if len(columns) > 1 and column != file.columns.file:
            raise InputError(
                f"{file.path}: any of the columns {first_few(columns)} could hold the images; "
                f"choose with {file.role.option('file', *columns)}"
            )
        # With a buffer, pyarrow reads a page at a time, however large a row group is.
        with open_parquet(file.path, file.path, buffer_size=2**20, pre_buffer=False) as parquet:
            batches = parquet.iter_batches(16, columns=[column], use_threads=False)
            cells = (cell for batch in batches for cell in batch.column(0).to_pylist())
            for row, cell in enumerate(cells):
                image = cell[0] if isinstance(cell, list) and len(cell) == 1 else cell
                image = image if isinstance(image, dict) else {"bytes": image}
                if isinstance(image.get("bytes"), bytes):
                    yield row, image.get("path") or "", image["bytes"]


def _leaves(file: InputFile) -> list[str]:
    with open_parquet(file.path, file.path) as parquet:
        return image_leaves(parquet)
