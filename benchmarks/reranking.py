"""The 500-best search and the MRNN's scoring, on one thread: reranking.py results/flickr8k.

The study must have run d-me+mrnn.
"""

import heapq
import sys
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from measuring import seconds

from capstudy.features.stored import read_features
from capstudy.migrate import open_plan
from capstudy.systems.maxent.model import MaxEnt, find_rows, word_score
from capstudy.systems.maxent.search import maxent_lists
from capstudy.systems.n_best import NBestSettings, shortlist
from capstudy.systems.neural.corpus import as_inputs
from capstudy.systems.neural.models import load_captioner
from capstudy.systems.neural.rescoring import caption_log_probs
from capstudy.text.vocabulary import END, FIRST_WORD, PAD, START
from capstudy.training.device import choose_device

FOLDER, SEARCH, FREQUENT, IMAGES = Path(sys.argv[1]), NBestSettings(size=500, beam=200), 100, 500
model = MaxEnt.load(FOLDER / "models/d-me/model.safetensors")
found = open_plan(FOLDER.name, FOLDER.parent).images("val").detections(model.vocabulary)


def compiled_lists(images: int) -> list[list[str]]:
    lists = islice(maxent_lists(model, found, SEARCH, FREQUENT), images)
    return [
        shortlist(candidates, found.of_image(n), SEARCH, model.vocabulary)["caption"]
        for n, candidates in enumerate(lists)
    ]


def plain_list() -> list[str]:
    """The first image's, by a Python loop around the same compiled score."""
    detected = dict(zip(found.of_image(0).tolist(), found.log_probs.tolist(), strict=False))
    rows, beam, ended = np.empty((2, model.table.order + 1), np.int64), [(0.0, [])], []
    for length in range(SEARCH.max_length + 1):
        options = []
        for total, words in beam:
            remaining = detected.keys() - words
            used = find_rows(model.table, np.array(words, np.int32), not remaining, rows)
            following = model.successors.take(np.array([START, *words][-1:])).values.tolist()
            for word in {END, *range(FIRST_WORD, FIRST_WORD + FREQUENT), *remaining, *following}:
                score = total + word_score(
                    model.table, rows, used, word, word in remaining, detected.get(word, 0.0)
                )
                if word >= FIRST_WORD or (word == END and length):
                    (ended if word == END else options).append((score, [*words, word]))
        beam = heapq.nlargest(SEARCH.beam, options)
    return [model.vocabulary.decode(words) for _, words in heapq.nlargest(SEARCH.size, ended)]


same = len(set(compiled_lists(1)[0]) & set(plain_list()))
count = len(found.starts) - 1
ours, plain = seconds(partial(compiled_lists, count), 3) / count, seconds(plain_list)
sizes = {len(set(n_best)) for n_best in compiled_lists(count)}
print(f"500-best search: {1000 * ours:.1f} ms an image, {plain / ours:.0f} times as fast as a loop")
print(f"  The two share {same} captions of the first image. Distinct captions in a list: {sizes}")

device = choose_device("cpu", 1)
mrnn, vocabulary = load_captioner([FOLDER / "models/mrnn/seed-1/model.safetensors"])
features = {"image": read_features(FOLDER / "features/frozen.val.safetensors")}
lists = pd.read_parquet(FOLDER / "lists/d-me/val/shard-0.parquet").query("image < 40")
captions, images = lists["caption"].tolist(), lists["image"].to_numpy()


@torch.inference_mode()
def in_batches() -> None:
    for _, same_length in lists.groupby("length"):
        for rows in np.array_split(same_length.index, -(-len(same_length) // 256)):
            words = torch.from_numpy(vocabulary.encode_all(same_length["caption"][rows])).long()
            log_probs = mrnn.teacher_forcing(
                mrnn.encode(as_inputs(features, images[rows], device)), words
            ).log_softmax(-1)
            (log_probs.gather(2, words[..., None])[..., 0] * (words != PAD)).sum(1)


shared = seconds(
    partial(caption_log_probs, mrnn, vocabulary, features, captions, images, device), 2
)
print(
    f"MRNN scoring: {25 * shared:.0f} ms an image, {seconds(in_batches, 2) / shared:.1f} times as "
    "fast as batches"
)
