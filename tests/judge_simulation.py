"""Simulated and replayed rounds that a model judges whole, and people in part."""

import re
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from capstudy.data.rated_pairs import read_expert
from capstudy.human.prediction_powered import PredictionPowered, corrected_percentage
from capstudy.human.tally import SCORES, Tally

# How a model's view of an image follows its true lead: the weight on that, a shift, and noise.
MODELS = {"good": (1, 0, 0.3), "useless": (0, 0, 1), "biased": (1, 1.2, 0.6)}
_LEAD, _NOISE = 0.3, 0.4


class Coverage(NamedTuple):
    # The percentage of intervals that hold the truth, their mean width, and the model's mean worth.
    held: float
    width: float
    worth: float


def simulated_round(chance, model, images, judged, judges, taste):
    """Return the tallies of people, who give one vote on each of some images, and of a model."""
    leads, (weight, shift, noise) = chance.normal(_LEAD, 1, images), MODELS[model]
    seen = weight * leads + shift + chance.normal(0, noise, images)
    who = np.arange(judged) % judges
    felt = leads[:judged] + chance.normal(0, taste, judges)[who] + chance.normal(0, _NOISE, judged)

    def tally(views, voters):
        votes = {str(n): ["better" if view > 0 else "worse"] for n, view in enumerate(views)}
        return Tally("r", 0, {"a": votes}, len(views), judges, [], 0, voters)

    return tally(felt, {"a": {str(n): [int(judge)] for n, judge in enumerate(who)}}), tally(
        seen, {}
    )


def true_preference(taste):
    return 100 * ndtr(_LEAD / np.sqrt(1 + taste**2 + _NOISE**2))


def simulated_coverage(model, judged, judges, taste, rounds, images=500):
    chance, found = np.random.default_rng(0), []
    for _ in range(rounds):
        tallies = simulated_round(chance, model, images, judged, judges, taste)
        _, (low, high), worth = corrected_percentage(
            *tallies, "a", SCORES["preference"], list(map(str, range(images)))
        )
        found.append((100 * (low <= true_preference(taste) <= high), high - low, worth))
    return Coverage(*np.mean(found, axis=0))


def fleur_and_experts(data):
    """Return FLEUR's score of each of Flickr8k's expert pairs, and the experts' from 0 to 1."""
    text = (data / "ratings/fleur_flickr8k_expert.txt").read_text()
    entries = re.findall(r"image file : \S+/(\S+)\ncaption : (.*)\n.*\nour score : (\S+)", text)
    fleur = {(image, " ".join(caption.split())): float(score) for image, caption, score in entries}
    folder = data / "flickr8k"
    pairs = read_expert(folder / "ExpertAnnotations.txt", folder / "Flickr8k.token.txt").pairs
    rows = [(fleur[pair.image, pair.caption], (np.mean(pair.ratings) - 1) / 3) for pair in pairs]
    return np.transpose(rows)


def replayed_coverage(model, people, judged, rounds, items=2000):
    """Draw rounds from rated pairs, and hide people's ratings of all but a part of each."""
    chance, found = np.random.default_rng(0), []
    for _ in range(rounds):
        rows = chance.integers(len(people), size=items)
        powered = PredictionPowered(
            np.where(np.arange(items) < judged, people[rows], np.nan), model[rows]
        )
        low, high = powered.interval()
        held = low <= 100 * people.mean() <= high
        found.append((100 * held, high - low, (powered.gain - 1) * judged))
    return Coverage(*np.mean(found, axis=0))
