"""Training, search, consensus and extraction, each beside a baseline: speed.py results/flickr8k.

The study must have run lstm-a3 and knn. Everything is on one thread, and on the device given.
"""

import argparse
import logging
from collections import Counter
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
import torch
from measuring import seconds
from scipy import sparse
from torch import nn

from capstudy.analysis.results import Results
from capstudy.data.stored import image_paths, read_images
from capstudy.features.backbones.loading import load_backbone
from capstudy.features.batches import in_batches, pixel_batches
from capstudy.features.extraction import extract
from capstudy.migrate import open_plan
from capstudy.systems.neural import decoding
from capstudy.systems.neural.corpus import as_inputs
from capstudy.systems.neural.decoder import previous_words
from capstudy.systems.neural.models import load_captioner
from capstudy.systems.neural.settings import Search
from capstudy.systems.neural.train import Likelihood
from capstudy.systems.retrieval.consensus import ConsensusFinder
from capstudy.systems.retrieval.stored import Neighbours
from capstudy.text.vocabulary import END, FIRST_WORD, PAD
from capstudy.training.device import choose_device, mixed_precision
from capstudy.training.loop import fit
from capstudy.training.settings import Recipe

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("folder", type=Path)
parser.add_argument("--device", choices=["cpu", "gpu"], default="cpu")
parser.add_argument("--only", nargs="+", default=["training", "search", "consensus", "extraction"])
arguments = parser.parse_args()
logging.disable()
PLAN = open_plan(arguments.folder.name, arguments.folder.parent)
RESULTS, DEVICE = Results(PLAN), choose_device(arguments.device, 1)
WEIGHTS = [PLAN.paths.model("lstm-a3", 1).weights]


def report(work: str, count: int, ours: float, baselines: dict[str, float]) -> None:
    """The times are for `count` items."""
    print(f"{work}: {count / ours:,.1f} a second")
    for name, theirs in baselines.items():
        print(f"  {theirs / ours:.2f} times {name} ({count / theirs:,.1f})")


def validation_corpus():
    vocabulary = load_captioner(WEIGHTS)[1]
    return PLAN.systems["lstm-a3"].corpus(PLAN.images("val"), vocabulary, DEVICE)


def training() -> None:
    corpus, model = validation_corpus(), load_captioner(WEIGHTS)[0].to(DEVICE)
    task = Likelihood(model, corpus, corpus, 0)
    task.validation_loss = lambda: 0.0
    cell = nn.LSTMCell(model.lstm.input_size, model.lstm.hidden_size).to(DEVICE)
    optimizer = torch.optim.AdamW([*model.parameters(), *cell.parameters()])

    def plain() -> float:
        model.train()
        for rows in np.array_split(
            np.random.default_rng(0).permutation(len(corpus)), -(-len(corpus) // 128)
        ):
            inputs, captions = corpus.batch(rows)
            words = nn.functional.dropout(model.embed(previous_words(captions)), 0.2)
            state, outputs = None, []
            for read in torch.cat([*model.encode(inputs).values(), words], 1).unbind(1):
                state = cell(read, state)
                outputs.append(state[0])
            logits = model.output(nn.functional.dropout(torch.stack(outputs[2:], 1), 0.4))
            loss = nn.functional.cross_entropy(
                logits.flatten(0, 1), captions.flatten(), ignore_index=PAD
            )
            optimizer.zero_grad()
            loss.backward()
            nn.utils.clip_grad_norm_(model.parameters(), 5)
            optimizer.step()
        return loss.item()

    ours = seconds(partial(fit, task, Recipe(epochs=1), 1, DEVICE), 3)
    report(
        "Training, captions",
        len(corpus),
        ours,
        {"a float32 loop over padded batches": seconds(plain)},
    )


def search() -> None:
    (model, vocabulary), features, settings = (
        load_captioner(WEIGHTS),
        validation_corpus().arrays,
        Search(beam=3),
    )
    count, few = len(features["image"]), {kind: rows[:100] for kind, rows in features.items()}

    @torch.inference_mode()
    def plain(image: int) -> str:
        """The textbook search: a list of hypotheses, each stepped and expanded in its turn."""
        context = model.encode(as_inputs(few, slice(image, image + 1), DEVICE))
        beam, best = [(0.0, [], *model.start(context))], (-np.inf, [])
        while len(beam[0][1]) < settings.max_length:
            options = []
            for total, words, log_probs, state in beam:
                scores, ids = log_probs[0, 0].topk(settings.beam + FIRST_WORD)
                options += [
                    (total + s, [*words, w], state)
                    for s, w in zip(scores.tolist(), ids.tolist(), strict=True)
                    if w >= FIRST_WORD or w == END
                ]
            options.sort(key=lambda option: -option[0])
            best = max(
                [best, *(option[:2] for option in options[: settings.beam] if option[1][-1] == END)]
            )
            going = [option for option in options if option[1][-1] != END][: settings.beam]
            if going[0][0] <= best[0]:
                break
            beam = [
                (t, w, *model.step(context, s, torch.tensor([w[-1:]], device=DEVICE)))
                for t, w, s in going
            ]
        return vocabulary.decode(best[1])

    run = partial(decoding.decode, model, vocabulary, search=settings, device=DEVICE)
    same = sum(plain(image) == caption for image, caption in enumerate(run(few)["caption"]))
    ours, textbook = (
        seconds(partial(run, features), 3),
        seconds(lambda: list(map(plain, range(100))), 2),
    )
    singly = seconds(
        lambda: [run({kind: rows[[n]] for kind, rows in few.items()}) for n in range(100)], 2
    )
    baselines = {
        f"the textbook search, which agrees on {same} of 100": textbook,
        "itself, one image at a time": singly,
    }
    report(
        "Beam search, images",
        count,
        ours,
        {name: elapsed * count / 100 for name, elapsed in baselines.items()},
    )


def consensus() -> None:
    train = RESULTS.human_captions("train")
    finder, neighbours = (
        ConsensusFinder(train, "f-score"),
        Neighbours.load(PLAN.paths.neighbours("val")).rows,
    )
    matrices = []
    for n in range(1, 5):
        columns, entries = {}, []
        for row, words in enumerate(map(str.split, train.tokens)):
            grams = Counter(zip(*(words[i:] for i in range(n)), strict=False))
            entries += [
                (row, columns.setdefault((g, c), len(columns)))
                for g in grams
                for c in range(grams[g])
            ]
        matrices.append(
            sparse.csr_array(
                (np.ones(len(entries)), np.transpose(entries)), (len(train.tokens), len(columns))
            )
        )

    def with_scipy(rows: np.ndarray) -> int:
        pool, similarity = finder.pool(rows[:90]), 0
        for ngrams in (matrix[pool] for matrix in matrices):
            sizes = ngrams.sum(1)
            similarity += 2 * (ngrams @ ngrams.T).toarray() / np.maximum(1, sizes[:, None] + sizes)
        np.fill_diagonal(similarity, -1)
        return pool[np.partition(similarity, -125)[:, -125:].sum(1).argmax()]

    some = neighbours[:300]
    chosen = finder.choose(some, [90], [125]).ravel()
    same = sum(
        train.tokens[with_scipy(rows)] == train.tokens[choice]
        for rows, choice in zip(some, chosen, strict=True)
    )
    baseline = {
        f"SciPy's sparse products, which agree on {same} of 300": seconds(
            lambda: list(map(with_scipy, some)), 2
        )
    }
    report(
        "Consensus at k = 90 and m = 125, images",
        300,
        seconds(partial(finder.choose, some, [90], [125]), 3),
        baseline,
    )

    ks, ms, some = list(range(15, 151, 15)), list(range(25, 251, 25)), neighbours[:30]
    singly = seconds(lambda: [finder.choose(some, [k], [m]) for k, m in product(ks, ms)])
    report(
        "A 10 by 10 grid, images",
        30,
        seconds(partial(finder.choose, some, ks, ms), 3),
        {"its cells one by one": singly},
    )


def extraction() -> None:
    backbone = load_backbone(RESULTS.study.backbone).to(DEVICE)
    paths = image_paths(RESULTS.plan.manifest.root, read_images(PLAN.paths.images(), "val"))
    paths = paths[: 1000 if DEVICE.type == "cuda" else 96]
    tensors = [
        batch.to(DEVICE) for batch in pixel_batches(in_batches(paths, DEVICE), backbone.preprocess)
    ]

    @torch.inference_mode()
    def alone() -> float:
        with mixed_precision(DEVICE):
            return sum(backbone(batch)[0].sum() for batch in tensors).item()

    ours = seconds(partial(extract, backbone, paths, 4, DEVICE), 2)
    report("Extraction, images", len(paths), ours, {"the backbone alone": seconds(alone, 2)})


for name in arguments.only:
    {"training": training, "search": search, "consensus": consensus, "extraction": extraction}[
        name
    ]()
