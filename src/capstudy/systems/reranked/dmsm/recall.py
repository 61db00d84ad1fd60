"""How well the DMSM retrieves: recall at 1, 5 and 10, in both directions."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from capstudy.systems.reranked.dmsm.model import Dmsm
from capstudy.systems.reranked.dmsm.train import Pairs

_CUTS = (1, 5, 10)
# Recall falls as the gallery grows, so larger splits are cut into folds of the customary size.
_FOLD = 1000


def ranks(cosines: NDArray[np.float32], owners: NDArray[np.intp]) -> dict[str, NDArray[np.int64]]:
    """Count, for each query, the wrong answers that score at least as high as the best right one.

    `cosines` is (captions, images), and `owners` gives each caption's image.
    """
    right = owners[:, None] == np.arange(cosines.shape[1])
    correct, wrong = np.where(right, cosines, -np.inf), np.where(right, -np.inf, cosines)
    return {
        "image_to_caption": (wrong >= correct.max(0)).sum(0),
        "caption_to_image": (wrong >= correct.max(1, keepdims=True)).sum(1),
    }


def recall(model: Dmsm, pairs: Pairs) -> dict[str, Any]:
    captions, count = pairs.captions, len(pairs.vectors)
    folds = np.array_split(np.arange(count), max(1, count // _FOLD))
    found = []
    for images in folds:
        rows = slice(captions.starts[images[0]], captions.starts[images[-1] + 1])
        text, pictures = model.embed_all(captions.tokens[rows], pairs.vectors[images])
        found.append(ranks((text @ pictures.T).cpu().numpy(), captions.owners[rows] - images[0]))
    record: dict[str, Any] = {"images": len(folds[0])}
    for direction in found[0]:
        above = np.concatenate([fold[direction] for fold in found])
        record[direction] = {str(cut): 100 * float(np.mean(above < cut)) for cut in _CUTS}
    return record
