"""The samples that lmms-eval logs with --log_samples. They hold results and references both."""

from capstudy.data.readers.fields import nested_paths
from capstudy.data.readers.reader import InputFile, TableReader
from capstudy.data.readers.table import Table


class LmmsEval(TableReader):
    """Reads the image's id from a metric's record, such as coco_CIDEr.

    `doc_id` is not used, because it only numbers the rows.
    """

    signatures = (("doc_id", "filtered_resps"),)

    def arrange(self, table: Table, file: InputFile) -> Table:
        paths = nested_paths(table)
        records = [path.removesuffix(".image_id") for path in paths if path.endswith(".image_id")]
        answers = (path for record in records if (path := f"{record}.answer") in paths)
        return table.with_defaults(
            image_id=f"{records[0]}.image_id" if records else None,
            caption="filtered_resps" if file.role.is_results else next(answers, "target"),
        )
