"""SPICE (Anderson et al. 2016), through its authors' jar."""

import json
import os
import tempfile
from collections.abc import Sequence
from itertools import chain
from pathlib import Path

import numpy as np

from capstudy.errors import InputError
from capstudy.metrics.built_in import SPICE_CATEGORIES
from capstudy.metrics.catalogue import BUILT_IN
from capstudy.metrics.java import Java
from capstudy.metrics.metric import Floats, Indices
from capstudy.metrics.references import TokenMetric
from capstudy.metrics.toolkit import toolkit_file
from capstudy.store.atomic import StrPath

# Each score's key, and the jar's name for its subset of the tuples.
_SUBSETS = {"spice": "All", **{f"spice_{name}": name.title() for name in SPICE_CATEGORIES}}
_LAST_JAVA = 14  # the jar writes its results with a JavaScript engine that Java 15 dropped
_LONGEST_CACHE_KEY = 500  # bytes; the jar's cache of parses is keyed by caption


def check_java(java: Java) -> None:
    if java.version and java.version > _LAST_JAVA:
        raise InputError(
            f"SPICE needs Java 8, but {java.program} is Java {java.version}. Install it "
            "(conda create -p java8 -c conda-forge openjdk=8) and name it with the java option."
        )


def spice_jars(java: Java, corenlp: StrPath | None) -> list[Path]:
    """Check that this Java can run SPICE, and find or fetch the jars."""
    from capstudy.metrics.corenlp import corenlp_jars  # urllib is slow to import

    check_java(java)
    return [toolkit_file("spice/spice-1.0.jar"), *corenlp_jars(corenlp)]


class Spice(TokenMetric):
    """SPICE. For all tuples and then for each category, a row holds the image's F-score and a 1.

    Both columns are 0 where the references have no tuple of a category, so that category's mean is
    over the other images.
    """

    keys = BUILT_IN["spice"].titles

    def prepare(self) -> None:
        self._java = Java(self.options.java)
        self._classpath = os.pathsep.join(map(str, spice_jars(self._java, self.options.corenlp)))
        # The folder lasts as long as this object, so that systems share the references' parses.
        self._scratch = tempfile.TemporaryDirectory(prefix="capstudy-spice-")

    def token_statistics(self, hypotheses: Sequence[str], images: Indices | None = None) -> Floats:
        references = [self.references.texts[i] for i in self.references.rows(hypotheses, images)]
        folder = Path(self._scratch.name)
        request, reply, parses = folder / "in.json", folder / "out.json", folder / "parses"
        pairs = enumerate(zip(references, hypotheses, strict=True))
        items = [{"image_id": image, "refs": group, "test": text} for image, (group, text) in pairs]
        request.write_text(json.dumps(items))
        reply.unlink(missing_ok=True)

        program = ["-Xmx8G", "-cp", self._classpath, "edu.anu.spice.SpiceScorer"]
        arguments: list[StrPath] = [*program, request, "-out", reply, "-subset", "-silent"]
        arguments += ["-threads", str(self.options.threads)]
        captions = list(chain(hypotheses, *references))
        if all(0 < len(caption.encode()) <= _LONGEST_CACHE_KEY for caption in captions):
            parses.mkdir(exist_ok=True)
            arguments += ["-cache", parses]
        self._java.run("SPICE", arguments, seconds=900 + sum(map(len, captions)) / 20)

        try:
            found = {item["image_id"]: item["scores"] for item in json.loads(reply.read_bytes())}
            f_scores = np.array(
                [[found[i][name]["f"] for name in _SUBSETS.values()] for i in range(len(items))],
                np.float64,
            )
        except (OSError, ValueError, KeyError) as error:
            raise InputError(f"SPICE ended without a score for every image ({error!r}).") from error
        columns = np.nan_to_num(f_scores), ~np.isnan(f_scores)
        return np.stack(columns, axis=-1).reshape(len(items), -1)

    @classmethod
    def scores(cls, totals: Floats) -> dict[str, Floats]:
        with np.errstate(invalid="ignore"):
            means = 100 * totals[..., 0::2] / totals[..., 1::2]
        return {key: means[..., column] for column, key in enumerate(_SUBSETS)}
