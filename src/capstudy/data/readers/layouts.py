"""The known layouts of caption files. Each is a row that says which paths hold what."""

from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Literal

from capstudy.data.readers.headers import FILES, IDS, IMAGES
from capstudy.data.readers.table import Table


@dataclass(frozen=True)
class Layout:
    """Where a layout keeps its images and captions.

    Of several paths, the first that the file has is read. Where it has none of them, the usual
    headers are looked for. A `*` stands for any one header.
    """

    name: str
    # A table has this layout if it has all these paths, and this `kind` and `prefix` if given.
    signs: tuple[str, ...] = ()
    kind: str | None = None
    prefix: str | None = None
    image_id: tuple[str, ...] = ()
    results: tuple[str, ...] = ()
    references: tuple[str, ...] = ()
    # What several texts in one cell are. `turns` are refused, because only one is the caption.
    several: Literal["captions", "parts", "turns"] = "captions"
    # The column with the folder of each image's file.
    folder: str | None = None
    # The columns in which every row of an image repeats all its references.
    repeating: tuple[str, ...] = ()
    # The column into which a caption slips if the delimiter before it is missing.
    slips_into: str | None = None
    # A study reads such a file only if the folder has no other, because it is often made from a
    # table beside it, or holds a system's answers.
    is_secondary: bool = False

    def fits(self, table: Table) -> bool:
        return (
            self.kind in (None, table.kind)
            and self.prefix in (None, table.prefix)
            and all(map(table.has, self.signs))
        )


def present(table: Table, paths: tuple[str, ...]) -> list[str]:
    """Return those of a layout's paths that the table has, spelled as the table spells them."""
    found = []
    for path in paths:
        if "*" in path:
            leaves = (leaf for leaf in table.leaf_paths() if leaf.count(".") == path.count("."))
            found += [leaf for leaf in leaves if fnmatchcase(leaf, path)]
        elif table.has(path):
            found.append(path if "." in path else table.header[table.find(path)[0]])
    return found


def _answers(name: str, signs: tuple[str, ...], image_id: str, text: str) -> Layout:
    """The output of a batch API, in which an answer may come in several parts."""
    return Layout(
        name,
        signs,
        image_id=(image_id,),
        results=(text,),
        references=(text,),
        several="parts",
        is_secondary=True,
    )


def _chat(turns: str, reply: str) -> Layout:
    paths = (*_USUAL, f"{turns}.{reply}")
    return Layout(
        "llava", (turns,), results=paths, references=paths, several="turns", is_secondary=True
    )


_USUAL = ("caption", "captions", "text")
_OF_SHARDS = (*_USUAL, "txt", "reference_strs", "annotations_captions")
_TEXTCAPS = ("reference_strs", "caption_str")
_WRITTEN = "annotations.was_cancelled!=true.result.type=textarea.value.text"

# Unless the user names a reader, a table has the first of these layouts that fits it.
LAYOUTS = (
    Layout("sidecars", kind="sidecars"),
    Layout("webdataset", kind="webdataset"),
    Layout("parquet-images", kind="parquet-images", references=_OF_SHARDS),
    Layout("coco", prefix="annotations."),
    # `imgid` only numbers the images of this one file.
    Layout("karpathy", ("sentences",), prefix="images.", folder="filepath"),
    *(
        Layout(
            "textcaps",
            ("image_id", sign),
            results=(*_USUAL, *reversed(_TEXTCAPS)),
            references=(*_USUAL, *_TEXTCAPS),
            repeating=("reference_strs", "reference_tokens"),
        )
        for sign in _TEXTCAPS
    ),
    Layout("xm3600", ("image/key",), image_id=(*IMAGES, "image/key")),
    _answers(
        "openai-batch",
        ("custom_id", "response.body.choices"),
        "custom_id",
        "response.body.choices.0.message.content",
    ),
    _answers(
        "openai-batch",
        ("custom_id", "response.body.output"),
        "custom_id",
        "response.body.output.type=message.content.text",
    ),
    _answers(
        "anthropic-batch", ("custom_id", "result.type"), "custom_id", "result.message.content.text"
    ),
    _answers(
        "gemini-batch",
        ("response.candidates",),
        "key",
        "response.candidates.0.content.parts.thought!=true.text",
    ),
    Layout(
        "llama-factory",
        ("predict", "label"),
        results=("predict",),
        references=("label",),
        is_secondary=True,
    ),
    Layout(
        "ms-swift",
        ("response", "labels"),
        results=("response",),
        references=("labels",),
        is_secondary=True,
    ),
    Layout(
        "label-studio",
        ("data", "annotations"),
        image_id=("data.image", "data.captioning"),
        results=(_WRITTEN, "predictions.result.type=textarea.value.text"),
        references=(_WRITTEN,),
        is_secondary=True,
    ),
    _chat("conversations", "from=gpt.value"),
    _chat("messages", "role=assistant.content"),
    Layout(
        "llava-answers",
        ("question_id", "text"),
        image_id=(*IDS, *FILES, "question_id"),
        is_secondary=True,
    ),
    # The image's id is in the record of each metric, such as coco_CIDEr. `doc_id` numbers the rows.
    Layout(
        "lmms-eval",
        ("doc_id", "filtered_resps"),
        image_id=("*.image_id",),
        results=("filtered_resps",),
        references=("*_*.answer", "target"),
        is_secondary=True,
    ),
    *(
        Layout(
            "vlmevalkit",
            ("index", "prediction", sign),
            image_id=(*IMAGES, "index"),
            results=("prediction",),
            references=("answer",),
            is_secondary=True,
        )
        for sign in ("answer", "question")
    ),
    Layout("flickr30k", ("image_name", "comment_number", "comment"), slips_into="comment_number"),
    Layout("pandas", kind="pandas", is_secondary=True),
    Layout("flickr", kind="flickr"),
    Layout("headerless", kind="headerless"),
    Layout("by-id", kind="by-id"),
    Layout("table"),
)
