"""METEOR's time for one caption that repeats itself, as a looping model writes it.

Usage: python benchmarks/meteor_length.py
Times are of this process on the CPU, so other work on the machine changes them little.
"""

import time
from itertools import cycle, islice

from capstudy.metrics.meteor.scorer import Meteor

REFERENCES = [
    "a man in a red shirt is riding a bike on a dirt road",
    "a person rides a bicycle down a hill in the woods",
    "a man on a mountain bike in a forest",
    "the cyclist is going down a trail",
    "a guy riding his bike through the trees",
]
LOOPS = {"a phrase": "a man in a", "one word": "a"}


def looped(phrase, words):
    return " ".join(islice(cycle(phrase.split()), words))


def milliseconds(caption, references):
    meteor, times = Meteor([references]), []
    for _ in range(4):
        start = time.process_time()
        meteor.token_statistics([caption])
        times.append(time.process_time() - start)
    return 1000 * min(times)


print(f"{'Loop':<10}{'Five references':<18}{'100 words':>12}{'1,000 words':>14}{'Ratio':>8}")
for name, phrase in LOOPS.items():
    for kind in ("ordinary", "looping too"):
        short, long = (
            milliseconds(
                looped(phrase, words),
                REFERENCES if kind == "ordinary" else [looped(phrase, words - n) for n in range(5)],
            )
            for words in (100, 1000)
        )
        print(f"{name:<10}{kind:<18}{short:>9.1f} ms{long:>11.1f} ms{long / short:>8.1f}")
