"""The test images that a study's results files cover."""

from collections.abc import Collection, Mapping
from pathlib import Path

from capstudy.data import problems
from capstudy.data.evidence import KnownImages, checked_results
from capstudy.data.ids import match_ids
from capstudy.data.layouts import Layout
from capstudy.data.needs import ResultsFile
from capstudy.data.problems import Problem, problems_of
from capstudy.data.readers.advice import OtherFile
from capstudy.data.readers.captions import read_captions
from capstudy.data.readers.roles import DATA, OUTSIDE
from capstudy.data.results import match_results, results_of
from capstudy.errors import InputError, first_few


def covered_images(
    files: Collection[ResultsFile], layout: Layout, names: Mapping[str, str]
) -> list[set[str]]:
    """Return the images for which each file has a caption, from the largest set to the smallest.

    `names` gives the file name of each image that may be tested.
    """
    images = {image for columns in layout.captions.values() for image in columns["image_id"]}
    known = KnownImages(images, layout.id_column, layout.other_ids, DATA)
    found = []
    for file in files:
        path = Path(file.path).expanduser()
        try:
            reading = read_captions(path, OUTSIDE, file.columns, other=OtherFile(known.columns))
            results = results_of(checked_results(reading, file.columns, OUTSIDE, known, {}))
            if not (ids := match_results(results, names)):
                raise InputError(
                    f"{path} has captions for none of the {len(names):,} images that may be "
                    f"tested.\nIts ids are {first_few(results, 3)}; the data's are "
                    f"{first_few(names, 3)}."
                )
        except InputError as error:
            raise InputError(f"outside system {file.system}: {error}") from None
        found.append(set(ids.values()))
    return sorted(found, key=len, reverse=True)


def shared_images(covered: list[set[str]]) -> tuple[set[str], list[Problem]]:
    """Return the images that the files share, and a problem for each image that this leaves out.

    The largest file never loses more than a tenth of its images. A file that would cost it more
    does not count here, and so gets a table of its own.
    """
    shared = largest = covered[0]
    for images in covered[1:]:
        if 10 * len(largest - (shared & images)) <= len(largest):
            shared = shared & images
    return shared, problems_of(problems.NOT_SHARED, dict.fromkeys(largest - shared, "left out"))


def images_of_results(files: Collection[ResultsFile]) -> list[str]:
    """Return every image that the files name. One that they name in several ways stands once."""
    images: list[str] = []
    for file in files:
        results = results_of(read_captions(Path(file.path).expanduser(), OUTSIDE, file.columns))
        matched = match_ids(results, images)
        images += [image for image in results if image not in matched]
    return images
