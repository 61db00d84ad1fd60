"""The zip archive that COCO's test server takes."""

from collections.abc import Collection, Mapping
from zipfile import ZIP_DEFLATED, ZipFile

from capstudy.data.results import results_text
from capstudy.errors import InputError, first_few
from capstudy.store.atomic import StrPath, atomic


def write_submission(
    path: StrPath,
    name: str,
    captions: Mapping[str, Mapping[str, str]],
    wanted: Mapping[str, Collection[str]],
) -> None:
    """`captions` and the image ids that are `wanted` are both by part: val2014 and test2014."""
    for part, images in wanted.items():
        written = {image for image, caption in captions[part].items() if caption.strip()}
        if faulty := sorted(written ^ set(images)):
            raise InputError(
                f"{part}: the server wants one caption for each image, and no others. See "
                f"{first_few(faulty)}."
            )
    with atomic(path) as temporary, ZipFile(temporary, "w", ZIP_DEFLATED) as archive:
        for part in wanted:
            archive.writestr(f"captions_{part}_{name}_results.json", results_text(captions[part]))
