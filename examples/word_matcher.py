"""A captioner of your own. It picks the training caption that best fits the detected words."""

import json
import random

import capstudy


class WordMatcher(capstudy.System):
    features = ("detected",)

    class Settings(capstudy.Settings):
        candidates: int = 2000

    def fit(self, train, val, folder, seed):
        texts = sorted({capstudy.tokenize(text) for image in train for text in image.references})
        random.Random(seed).shuffle(texts)
        (folder / "candidates.json").write_text(json.dumps(texts[: self.settings.candidates]))

    def load(self, folder):
        self.candidates = json.loads((folder / "candidates.json").read_text())

    def caption(self, images):
        return [max(self.candidates, key=lambda text: match(text, image)) for image in images]


def match(text, image):
    return sum(image.words.get(word, -0.2) for word in sorted(set(text.split())))
