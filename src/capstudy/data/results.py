"""A system's captions and their references, in the formats of the COCO caption toolkit."""

import json
import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence

from capstudy.data.ids import match_ids, possibly_named
from capstudy.data.readers.captions import read_captions
from capstudy.data.readers.reading import Reading
from capstudy.data.readers.roles import RESULTS
from capstudy.errors import InputError, first_few
from capstudy.store.atomic import StrPath, write_text

# An integer of up to 15 digits, which every JSON reader holds exactly.
_PLAIN_INTEGER = re.compile(r"0|[1-9][0-9]{0,14}")


def read_results(path: StrPath) -> dict[str, str]:
    return results_of(read_captions(path, RESULTS))


def results_of(reading: Reading) -> dict[str, str]:
    """One caption an image, from COCO results or any caption table. Empty captions are kept."""
    path, found = reading.source.path, reading.columns
    results = dict(zip(found["image_id"], found["caption"], strict=True))
    if len(results) < len(found["caption"]):
        repeated = (image for image, count in Counter(found["image_id"]).items() if count > 1)
        raise InputError(
            f"{path} has more than one caption for {first_few(repeated)}; "
            "results hold one caption an image"
        )
    return results


def match_results(results: Collection[str], names: Mapping[str, str]) -> dict[str, str]:
    """Map the ids of results to the data's ids. `names` gives each image's file name.

    Results may name an image by its file, where the data has an id for it.
    """
    ids = match_ids(results, names)
    by_name = {names[image]: image for image in names.keys() - set(ids.values())}
    named = match_ids((given for given in results if given not in ids), by_name)
    return ids | {given: by_name[name] for given, name in named.items()}


def refuse_twins(source: object, unmatched: Sequence[str], matched: Iterable[str]) -> None:
    """Refuse results in which an id that `match_ids` left out may also name a matched image."""
    if twins := sorted(possibly_named(matched, unmatched)):
        raise InputError(
            f"{source} has more than one caption for {first_few(twins)}, under other names; "
            "results hold one caption an image"
        )


def write_results(path: StrPath, captions: Mapping[str, str]) -> None:
    write_text(path, results_text(captions))


def results_text(captions: Mapping[str, str]) -> str:
    results = [
        {"image_id": image, "caption": caption}
        for image, caption in zip(_json_ids(captions), captions.values(), strict=True)
    ]
    return _json_list(results) + "\n"


def write_references(path: StrPath, references: Mapping[str, Sequence[str]]) -> None:
    """Write COCO annotations, with the empty blocks that some pycocotools versions insist on."""
    images = _json_ids(references)
    pairs = (
        (image, caption)
        for image, captions in zip(images, references.values(), strict=True)
        for caption in captions
    )
    annotations = (
        {"id": number, "image_id": image, "caption": caption}
        for number, (image, caption) in enumerate(pairs, 1)
    )
    write_text(
        path,
        '{"info": {}, "licenses": [], "type": "captions",\n'
        f'"images": {_json_list({"id": image} for image in images)},\n'
        f'"annotations": {_json_list(annotations)}}}\n',
    )


def _json_ids(images: Iterable[str]) -> Sequence[int | str]:
    ids = list(images)
    return [int(image) for image in ids] if all(map(_PLAIN_INTEGER.fullmatch, ids)) else ids


def _json_list(records: Iterable[Mapping[str, object]]) -> str:
    """Format records as a JSON list, one record a line.

    The text is ASCII, because pycocotools opens files in the locale's encoding.
    """
    return "[\n" + ",\n".join(map(json.dumps, records)) + "\n]"
