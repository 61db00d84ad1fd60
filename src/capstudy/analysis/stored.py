"""The formats of the analyses' stored results. Reading them needs no torch."""

from capstudy.store.format import Format

# examples: [{image_id, row, prefix, captions: {system: text}, next: {system: {word: probability}}}]
FIRST_DIVERGENCE = Format("partings", 1)
# image_id, caption, weights (for each word, of each region), picture (a PNG).
ATTENTION_MAPS = Format("glances", 1)
# The record that `metrics.agreement.Agreement.record` returns.
AGREEMENT = Format("agreement", 1)
# all: a list of `AGREEMENT` records, each with its round and protocol.
ROUND_AGREEMENT = Format("round-agreement", 1)
# system, bin (whole, least, most, or 1, 2...), images, mean_cosine, metric, score, low, high.
OVERLAP_SCORES = Format("overlap-scores", 1)
# column, value, images, system, metric, score, low, high.
GROUP_SCORES = Format("group-scores", 1)
