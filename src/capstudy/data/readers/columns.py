"""Which columns of a table hold the image, the captions, the split and the group."""

import hashlib
import logging
import re
from collections import Counter
from collections.abc import Sequence
from operator import eq
from typing import NamedTuple

from capstudy.data.readers import headers
from capstudy.data.readers.advice import advice, offers_of, refusal
from capstudy.data.readers.arrow import ROW
from capstudy.data.readers.contents import (
    file_name_paths,
    label_of,
    seems_asked,
    sentence_paths,
    texts_of,
)
from capstudy.data.readers.decoding import UnrecognisedError, clean_text
from capstudy.data.readers.headers import (
    CAPTION,
    FILES,
    IDS,
    OUTPUT,
    TEXT,
    TRUTH,
    WEAK_IDS,
    any_of,
    named,
)
from capstudy.data.readers.layouts import Layout, present
from capstudy.data.readers.paths import header_key, leaves
from capstudy.data.readers.reader import InputFile
from capstudy.data.readers.roles import DATA, Role
from capstudy.data.readers.table import Table, cell_text
from capstudy.data.settings import ColumnSettings
from capstudy.errors import InputError, first_few

log = logging.getLogger(__name__)

# The column of ids that is added to a table that has both outputs and references, but no ids.
DIGEST = "digest"


class Choice(NamedTuple):
    table: Table
    columns: ColumnSettings
    # Whether the captions were chosen only because no other column holds sentences.
    is_by_elimination: bool


def choose_columns(table: Table, layout: Layout, file: InputFile) -> Choice:
    """Choose by the user's word, then by the layout, then by the headers, then by the cells."""
    chosen, role = file.columns, file.role
    given = {"image_id": [chosen.image_id or chosen.file], "caption": chosen.captions}
    for part, paths in given.items():
        for path in paths:
            if path and not table.has(path):
                raise refusal(
                    f"{table.path} has no column '{path}'", table, role, file.other, [part]
                )
    for path in (chosen.file, chosen.split, chosen.group):
        if path and not table.has(path):
            others = first_few(table.leaf_paths(), 12)
            raise UnrecognisedError(f"{table.path} has no column '{path}'; it has {others}")
    captions = chosen.captions or _named_captions(table, layout, role)
    if is_by_elimination := not captions:
        captions = _only_sentences(table)
    file_name = chosen.file or _first_label(table, FILES)
    image_id = chosen.image_id or _first_label(table, layout.image_id) or _default_id(table, role)
    image_id = image_id or _first_label(table, IDS) or file_name or _first_label(table, WEAK_IDS)
    if not file_name and (role.is_results or not image_id):
        file_name = _only(file_name_paths(table))
    nested = [path for path in table.leaf_paths() if header_key(path.rpartition(".")[2]) in IDS]
    image_id = image_id or _first_label(table, nested if len(nested) == 1 else []) or file_name
    if not image_id and captions and (both := _with_digests(table, layout, file)):
        table, image_id = both, DIGEST
    if not (image_id and captions):
        parts = ["image_id"] * (not image_id) + ["caption"] * (not captions)
        lack = " or ".join("images" if part == "image_id" else "captions" for part in parts)
        raise refusal(
            f"{table.path} has no usual header for its {lack}", table, role, file.other, parts
        )
    columns = ColumnSettings(
        image_id=image_id,
        file=file_name,
        caption=None if chosen.tokens else captions,
        tokens=chosen.tokens,
        split=chosen.split or _first_label(table, ["split", "subset", "partition"]),
        group=chosen.group or _first_label(table, ["group", "groupid"]),
    )
    return Choice(table, columns, is_by_elimination)


def _first_label(table: Table, paths: Sequence[str]) -> str | None:
    """Return the first of these columns that the table has, with one value in a row."""
    usable = (p for p in present(table, tuple(paths)) if any(map(label_of, table.cells(p))))
    return next(usable, None)


def _default_id(table: Table, role: Role) -> str | None:
    # Only a study opens a shard's images, and so can do without ids for them.
    image_id = table.defaults.get("image_id")
    return None if image_id == ROW and role != DATA else image_id


def _only(paths: Sequence[str]) -> str | None:
    return paths[0] if len(paths) == 1 else None


def _named_captions(table: Table, layout: Layout, role: Role) -> tuple[str, ...]:
    """The one column of captions, or one numbered family such as caption_1 to caption_5."""
    paths = present(table, layout.results if role.is_results else layout.references)
    if path := table.defaults.get("caption") or next(iter(paths), None):
        return (path,)
    caption, text, truth, output = (named(table.header, k) for k in (CAPTION, TEXT, TRUTH, OUTPUT))
    if role.is_results:
        found = [*(caption or text), *output] or truth
    elif role == DATA:
        found = caption or [*text, *named(table.header, headers.IN_A_STUDY)]
    else:
        found = [*(caption or text), *truth] or output
    if is_nested := not found:
        found = named(table.leaf_paths(), CAPTION) or named(sentence_paths(table), TEXT)
    keys = list(map(header_key, found))
    if len(set(keys)) < len(keys):
        raise InputError(f"{table.path}: the columns {first_few(found)} have one name; keep one")
    if len({re.sub(r"\d+$|(?<=caption)[a-e]$", "", key) for key in keys}) > 1:
        sentences = sentence_paths(table)
        offered = [path for path in sentences if any_of([path, path.partition(".")[0]], found)]
        raise (UnrecognisedError if is_nested else InputError)(
            f"{table.path}: any of the columns {first_few(found)} could hold the captions; "
            + advice(role, caption=offers_of(table, offered or found))
        )
    if unread := [name for name in text + truth * (not role.is_results) if name not in found]:
        message = "%s: the captions are those under %s, not %s; to change that, write %s"
        option = role.option("caption", unread[0])
        log.warning(message, table.path, first_few(found), first_few(unread), option)
    return tuple(found)


def _only_sentences(table: Table) -> tuple[str, ...]:
    """Return the column of sentences, if prompts are the only other sentences in the table."""
    paths = sentence_paths(table)
    answers = [p for p in paths if not (named([p], headers.PROMPT) or seems_asked(table, p))]
    # In a table with no header, the columns may be pieces of a caption that holds a comma.
    return (answers[0],) if len(answers) == 1 and not table.find("column2") else ()


def _with_digests(table: Table, layout: Layout, file: InputFile) -> Table | None:
    """Give ids to the rows of a table that holds both outputs and references.

    A row's id is a digest of its references, so that two systems' files match in any order. Where
    no header tells which column has the references, it is a digest of all the row's sentences.
    """
    sentences = sentence_paths(table)
    paths = present(table, layout.references)[:1] if layout.results else named(sentences, TRUTH)
    if len(sentences) < 2 or (file.role == DATA and not paths):
        return None
    for outputs in (texts_of(table, path) for path in sentences if named([path], OUTPUT)):
        if 3 * sum(map(eq, outputs, outputs[1:])) > len(outputs) and len(set(outputs)) > 1:
            raise InputError(
                f"{table.path}: its outputs repeat from row to row, as if an image had a row for "
                "each reference; add a column of the images' ids"
            )
    seen, ids = Counter[str](), []
    for cells in zip(*map(table.cells, paths or sentences), strict=True):
        texts = [clean_text(cell_text(leaf)) for leaf in leaves(list(cells))]
        digest = hashlib.sha256(ascii(texts).encode()).hexdigest()[:10]
        seen[digest] += 1
        ids.append(f"{digest}-{seen[digest]}")
    return table.with_column(DIGEST, ids)
