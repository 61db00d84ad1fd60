"""What decoding leaves behind. Reading it needs no torch."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from capstudy.store.format import Format

# split, beam, image_id, caption, log_prob, finished.
DECODES = Format("decodes", 1)
# val and test; and for each image, val_nats, val_tokens, test_nats and test_tokens.
PERPLEXITY = Format("perplexity", 1)
# member, split, beam, perplexity, and a column for each metric that was computed.
DECODE_SCORES = Format("decode-scores", 1)


def perplexity_of(
    split: str, nats: NDArray[Any], tokens: NDArray[Any], owners: NDArray[Any]
) -> dict[str, Any]:
    """A split's part of the record. The arrays have an entry a caption."""
    return {
        split: float(np.exp(nats.sum() / tokens.sum())),
        f"{split}_nats": np.bincount(owners, nats).tolist(),
        f"{split}_tokens": np.bincount(owners, tokens).tolist(),
    }
