"""Refusals that say which columns to choose.

Only columns of sentences are offered as captions, and only ids that the other file has as images.
"""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice, product

from capstudy.data.ids import match_ids
from capstudy.data.readers.contents import (
    filled_texts,
    label_of,
    label_paths,
    seems_asked,
    sentence_paths,
)
from capstudy.data.readers.decoding import UnrecognisedError, clean_text
from capstudy.data.readers.headers import PROMPT, named
from capstudy.data.readers.paths import leaves
from capstudy.data.readers.roles import Role
from capstudy.data.readers.table import Table
from capstudy.errors import first_few

Offers = Mapping[str, str]
"""Paths that the user could choose, each with a sample of its values."""
_MOST_OFFERS = 6


@dataclass(frozen=True)
class OtherFile:
    """What is known of the file with which this one will be matched."""

    # Returns the values of each column that may name the other file's images.
    ids: Callable[[], Iterable[Collection[str]]] = tuple
    # The usual number of characters in the other file's captions, or 0 if that is not known.
    caption_length: float = 0


def offers_of(table: Table, paths: Iterable[str]) -> Offers:
    return {table.prefix + path: next(iter(filled_texts(table, path)), "") for path in paths}


def caption_offers(table: Table, role: Role) -> Offers:
    """Offer the columns of sentences, with any that look like prompts last."""
    # A path through a list gives several captions, which references may have and results may not.
    # A list of turns is not offered as a whole, because it also holds the questions.
    each = sentence_paths(table, by_position=True)
    asked = [path for path in each if seems_asked(table, path)]
    asked_within = set(map(_without_positions, asked))
    whole = [
        path
        for path in sentence_paths(table)
        if path in each or not (role.is_results or path in asked_within)
    ]
    parts = [path for path in each if {path, _without_positions(path)}.isdisjoint(whole)]
    paths = sorted([*whole, *parts], key=lambda path: path in asked or bool(named([path], PROMPT)))
    return offers_of(table, paths)


def _without_positions(path: str) -> str:
    return ".".join(step for step in path.split(".") if not step.isdecimal())


def id_columns(table: Table) -> dict[str, set[str]]:
    """Return the values of each column that could name the images."""
    found = {
        path: {label_of(cell) or "" for cell in table.cells(path)} for path in label_paths(table)
    }
    return {path: ids for path, ids in found.items() if len(ids) >= min(2, table.size)}


def id_offers(table: Table, other: OtherFile) -> Offers:
    """Offer the columns whose values name the other file's images, from the best fit down."""
    columns, others = id_columns(table), list(other.ids())
    if not others:
        return offers_of(table, sorted(columns, key=lambda path: -len(columns[path])))
    fits = {path: max(_matches(ids, known) for known in others) for path, ids in columns.items()}
    return offers_of(table, sorted(filter(fits.get, fits), key=lambda path: -fits[path]))


def _matches(ids: Collection[str], known: Collection[str]) -> int:
    """Count the ids that match. A few matches are chance, and count as none."""
    count = len(match_ids(ids, known))
    return count if 2 * count > min(len(ids), len(known)) else 0


def advice(role: Role, **offers: Offers) -> str:
    """Say how to choose each part from its offers, and on a second line what each offer holds."""
    choices = islice(product(*offers.values()), _MOST_OFFERS)
    alternatives = [dict(zip(offers, paths, strict=True)) for paths in choices]
    samples = {path: offers[part][path] for each in alternatives for part, path in each.items()}
    shown = "; ".join(f'{path} holds "{_shortened(text)}"' for path, text in samples.items())
    return f"choose with {role.options(alternatives)}.\nThe column {shown}"


def _shortened(text: str) -> str:
    text = clean_text(text[:200])
    return text if len(text) <= 48 else text[:45] + "..."


def _together(offers: Offers) -> dict[str, str]:
    """Offer a numbered family of columns as a whole, such as one for each annotator."""
    families = Counter(path.rstrip("0123456789") for path in offers if path[-1].isdecimal())
    family = max(families, key=families.__getitem__, default="")
    paths = [path for path in offers if path.rstrip("0123456789") == family]
    return {",".join(paths): offers[paths[0]]} if paths[1:] and family[-1:] != "." else {}


def refusal(
    complaint: str, table: Table, role: Role, other: OtherFile, parts: Sequence[str]
) -> UnrecognisedError:
    """Return an error with advice on how to choose the `parts` of a table, such as its caption."""
    offers = {
        part: id_offers(table, other) if part == "image_id" else caption_offers(table, role)
        for part in parts
    }
    if not role.is_results and (together := _together(offers.get("caption", {}))):
        offers["caption"] = together | dict(offers["caption"])
    if all(offers.values()):
        return UnrecognisedError(f"{complaint}; {advice(role, **offers)}")
    lack = "names the images" + " of the other file" * bool(list(other.ids()))
    lack = "holds sentences" if offers.get("caption") == {} else lack
    paths = [path for path in table.leaf_paths() if any(map(leaves, table.sample.cells(path)))]
    return UnrecognisedError(
        f"{complaint}, and none of its columns {lack}; check that it is the right file.\n"
        f"Its columns are {first_few((path[:60] for path in paths), 12) or 'empty'}"
    )
