"""What decoding leaves behind. Reading it needs no torch."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from capstudy.store.atomic import StrPath
from capstudy.store.format import Format
from capstudy.store.tables import read_table

# split, beam, image_id, caption. A network adds log_prob and finished. A user's system adds the
# `removed` and `failure` of `Cleaned`.
DECODES = Format("decodes", 1)
# val and test; and for each image, val_nats, val_tokens, test_nats and test_tokens.
PERPLEXITY = Format("perplexity", 1)
# member, split, beam, perplexity, and a column for each metric that was computed.
DECODE_SCORES = Format("decode-scores", 1)


def perplexity_of(
    split: str, nats: NDArray[Any], tokens: NDArray[Any], owners: NDArray[Any]
) -> dict[str, Any]:
    """Build one split's part of the `PERPLEXITY` record, from arrays with an entry a caption."""
    return {
        split: float(np.exp(nats.sum() / tokens.sum())),
        f"{split}_nats": np.bincount(owners, nats).tolist(),
        f"{split}_tokens": np.bincount(owners, tokens).tolist(),
    }


def decoded_test_captions(path: StrPath, beam: int) -> pd.DataFrame:
    decodes = read_table(path, DECODES)
    return decodes[(decodes["split"] == "test") & (decodes["beam"] == beam)]
