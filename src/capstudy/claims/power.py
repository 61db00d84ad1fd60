"""How large a study would decide a claim, if the difference that was observed is the true one."""

import math
from collections.abc import Sequence

from capstudy.claims.intervals import Term, half_width
from capstudy.claims.stored import MOST_IMAGES, MOST_SEEDS

POWER = 0.8


def needed(distance: float, terms: Sequence[Term], error: float) -> tuple[int | None, int | None]:
    """Return the numbers of images and of seeds that would decide a claim.

    The number of seeds is None unless seeds are the limit. Both are None if no study within
    `MOST_IMAGES` and `MOST_SEEDS` would decide the claim.

    `distance` is from the difference to the claim's bound. Seeds are the limit while they take more
    than half of the variance that this distance allows.
    """

    def decides(terms: Sequence[Term], distance: float) -> bool:
        return half_width(terms, error) + half_width(terms, 2 * (1 - POWER)) < distance

    of_seeds = [term for term in terms if term.source == "seeds"]
    present = min((term.units for term in of_seeds), default=0)
    for seeds in range(present, MOST_SEEDS + 1):
        if decides(_grown(of_seeds, "seeds", seeds), distance / math.sqrt(2)):
            break
    else:
        return None, None
    terms, images = _grown(terms, "seeds", seeds), terms[0].units
    # More images are taken to mean more folds of the same size.
    while not decides(_grown(_grown(terms, "images", images), "folds", images), distance):
        # The next number that has two significant digits.
        step = 10 ** max(0, len(str(images)) - 2)
        if (images := (images // step + 1) * step) > MOST_IMAGES:
            return None, None
    return images, seeds if seeds > present else None


def _grown(terms: Sequence[Term], source: str, count: int) -> list[Term]:
    return [
        term.with_units(max(count, term.units)) if term.source == source else term for term in terms
    ]
