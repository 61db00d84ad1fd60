"""Our tokens and scores against pycocoevalcap's, in full: parity.py FLICKR8K_TOKENS RESULTS...

Each RESULTS file holds captions of COCO's val2014.
"""

import json
import sys
import tempfile
from pathlib import Path

import numpy as np
from measuring import coco_annotations
from pycocoevalcap.bleu.bleu import Bleu
from pycocoevalcap.cider.cider import Cider
from pycocoevalcap.meteor.meteor import Meteor
from pycocoevalcap.rouge.rouge import Rouge
from pycocoevalcap.tokenizer.ptbtokenizer import PTBTokenizer

from capstudy import score, tokenize
from capstudy.metrics import bleu, cider, rouge
from capstudy.metrics.meteor import scorer as meteor

PAIRS = [
    (bleu.Bleu, Bleu(4)),
    (meteor.Meteor, Meteor()),
    (rouge.RougeL, Rouge()),
    (cider.CiderD, Cider()),
]


def official_tokens(captions: list[str]) -> list[str]:
    return PTBTokenizer().tokenize({0: [{"caption": caption} for caption in captions]})[0]


def compare_tokens(name: str, captions: list[str]) -> list[str]:
    official = official_tokens(captions)
    differing = [
        (c, expected)
        for c, expected in zip(captions, official, strict=True)
        if tokenize(c) != expected
    ]
    print(f"{name}: {len(differing)} of {len(captions):,} captions differ in their tokens")
    for caption, expected in differing:
        print(f"  {caption!r}\n    official {expected!r}\n    ours     {tokenize(caption)!r}")
    return official


def compare_scores(
    references: list[list[str]], captions: list[str], from_raw: dict[str, float]
) -> None:
    for kind, theirs in PAIRS:
        options = {"verbose": 0} if kind is bleu.Bleu else {}
        corpus, each = theirs.compute_score(
            dict(enumerate(references)), dict(enumerate([c] for c in captions)), **options
        )
        statistics = kind(references).token_statistics(captions)
        for key, total, per_image in zip(
            kind.scores(statistics), np.atleast_1d(corpus), np.atleast_2d(each), strict=True
        ):
            differing = np.sum(np.abs(kind.scores(statistics)[key] / 100 - per_image) > 1e-9)
            gap = abs(kind.scores(statistics.sum(0))[key] / 100 - total)
            print(
                f"  {key}: from equal tokens, {differing} images differ and the corpus by "
                f"{gap:.0e}; from raw text, by {abs(from_raw[key] - 100 * total):.5f} points"
            )


with tempfile.TemporaryDirectory() as scratch:
    train, val = (
        json.loads(coco_annotations(part, Path(scratch)).read_text())["annotations"]
        for part in ("train", "val")
    )
compare_tokens(
    "Flickr8k", [line.split("\t")[1] for line in Path(sys.argv[1]).read_text().splitlines()]
)
# The toolkit tokenizes image by image, and a caption's last token can depend on the next caption.
train, val = (sorted(part, key=lambda entry: entry["image_id"]) for part in (train, val))
tokens = compare_tokens("COCO 2014", [entry["caption"] for entry in val + train])
raw, tokenized = {}, {}
for entry, caption_tokens in zip(val, tokens, strict=False):
    raw.setdefault(entry["image_id"], []).append(entry["caption"])
    tokenized.setdefault(entry["image_id"], []).append(caption_tokens)
for path in map(Path, sys.argv[2:]):
    results = json.loads(path.read_text())
    hypotheses = compare_tokens(path.name, [entry["caption"] for entry in results])
    compare_scores(
        [tokenized[entry["image_id"]] for entry in results], hypotheses, score(path, raw)
    )
