"""Checks the reading of a file of results against the references, which are evidence for it."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import PurePath
from statistics import fmean
from typing import NamedTuple

from capstudy.data.ids import is_image, match_ids
from capstudy.data.readers.advice import advice
from capstudy.data.readers.doubts import terms
from capstudy.data.readers.reading import OtherIds, Reading
from capstudy.data.readers.roles import Role
from capstudy.data.settings import ColumnSettings
from capstudy.errors import InputError

_SAMPLE = 500


class KnownImages(NamedTuple):
    """The references' images: their ids, the column that gave those, and their other names."""

    ids: Collection[str]
    column: str
    others: OtherIds
    role: Role

    def columns(self) -> list[Collection[str]]:
        return [self.ids, *self.others.values()]


def checked_results(
    results: Reading,
    chosen: ColumnSettings,
    role: Role,
    known: KnownImages,
    references: Mapping[str, Sequence[str]],
) -> Reading:
    """Return the results by the references' ids. A column that the user chose is not doubted."""
    if not chosen.image_id:
        _refuse_contradicting_files(results, known, role)
    results = _with_known_ids(results, known)
    if not chosen.captions:
        _refuse_unrelated(results, references, role)
    return results


def _with_known_ids(results: Reading, known: KnownImages) -> Reading:
    """Refuse results whose ids name other images under another column of the references.

    Results that name their images by file, where the references have ids, get those ids.
    """
    given = results.columns["image_id"]
    if not known.others or all(image in known.ids for image in given):
        return results
    matched = match_ids(given, known.ids)
    for name, images in known.others.items():
        # A number fits a file name only loosely, so it is no evidence for that column.
        named = {image: image for image in given if image in images}
        named |= match_ids((i for i in given if is_image(i) and i not in named), images)
        if len(named) < len(set(given)) or all(matched.get(i) == images[named[i]] for i in given):
            continue
        if not matched and all(map(is_image, given)):
            ids = [images[named[image]] for image in given]
            return replace(results, columns=results.columns | {"image_id": ids})
        both = len(matched) == len(named)
        fit = f"both '{name}' and '{known.column}'" if both else f"'{name}', not '{known.column}',"
        choices = known.role.option("image_id", name, *[known.column] * both)
        raise InputError(
            f"{results.source.path}: its ids fit {fit} of the references; choose with {choices}"
        )
    return results


def _refuse_contradicting_files(results: Reading, known: KnownImages, role: Role) -> None:
    """Refuse results whose file names are those of other images than their ids name."""
    headers, given = results.source.columns, results.columns["image_id"]
    files = dict(zip(given, results.columns.get("file", ()), strict=False))
    if "file" not in headers:
        return
    by_id, by_file = (
        match_ids(given, known.ids),
        _images_of_files(set(files.values()) - {""}, known),
    )
    for image, file in files.items():
        if image in by_id and by_file.get(file, by_id[image]) != by_id[image]:
            offers = {headers["file"]: file, headers["image_id"]: image}
            raise InputError(
                f"{results.source.path}: its file names contradict its ids, as {file} is image "
                f"{by_file[file]} of the references; {advice(role, image_id=offers)}"
            )


def _images_of_files(files: Collection[str], known: KnownImages) -> dict[str, str]:
    """Return the references' image that each file's name points to, where it points to one."""
    columns = [{image: image for image in known.ids}, *known.others.values()]
    owners = {name: image for of in columns for name, image in of.items() if is_image(name)}
    if not owners:
        # The number in a name is evidence only if most of the names have an id for their number.
        numbered = match_ids(filter(is_image, files), known.ids)
        return numbered if 2 * len(numbered) > len(files) else {}
    by_stem = defaultdict(set)
    for name, image in owners.items():
        by_stem[PurePath(name).stem].add(image)
    stems = {file: PurePath(file).stem if is_image(file) else file for file in files}
    found = {file: min(by_stem[stem]) for file, stem in stems.items() if len(by_stem[stem]) == 1}
    return found | {file: owners[name] for file, name in match_ids(files, owners).items()}


def _refuse_unrelated(
    results: Reading, references: Mapping[str, Sequence[str]], role: Role
) -> None:
    """Refuse results that say nothing of their images, beside an unread column that does."""
    if not results.unread:
        return
    images = results.columns["image_id"]
    step = max(1, len(images) // _SAMPLE)
    ids = match_ids(images[::step], references)
    entries = [at for at in range(0, len(images), step) if images[at] in ids]
    if len(entries) < 2:
        return
    groups = [references[ids[images[at]]] for at in entries]
    scored = [results.columns["caption"][at] for at in entries]
    offers = {}
    for path, column in results.unread.items():
        texts = [column[results.rows[at]] for at in entries]
        is_truth = fmean(" ".join(t.split()) in g for t, g in zip(texts, groups, strict=True)) > 0.5
        if not is_truth and _aboutness(texts, groups) > max(0.1, 4 * _aboutness(scored, groups)):
            offers[path] = texts[0]
    if offers and (read := results.source.columns.get("caption")):
        raise InputError(
            f"{results.source.path}: what stands under '{read}' has little to do with each image's "
            f"references, unlike another column; {advice(role, caption=offers | {read: scored[0]})}"
        )


def _aboutness(texts: Sequence[str], groups: Sequence[Sequence[str]]) -> float:
    """How much more of each text's words are in its own references than in another image's."""
    reference_terms, half = [terms(" ".join(group)) for group in groups], len(groups) // 2
    rotated = reference_terms[half:] + reference_terms[:half]
    return fmean(
        (len(words & of_image) - len(words & of_other)) / max(1, len(words))
        for words, of_image, of_other in zip(
            map(terms, texts), reference_terms, rotated, strict=True
        )
    )
