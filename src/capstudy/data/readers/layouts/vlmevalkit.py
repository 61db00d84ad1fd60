"""VLMEvalKit's table of predictions. Its `answer` is a printed list of the references."""

from capstudy.data.readers.columns import image_column
from capstudy.data.readers.reader import InputFile, TableReader
from capstudy.data.readers.table import Table


class VlmEvalKit(TableReader):
    signatures = (("index", "prediction", "answer"), ("index", "prediction", "question"))

    def arrange(self, table: Table, file: InputFile) -> Table:
        return table.with_defaults(
            image_id=None if image_column(table) else "index",
            caption="prediction" if file.role.is_results else "answer",
        )
