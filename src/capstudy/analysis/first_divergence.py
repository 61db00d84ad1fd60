"""What two models expect next, at the first word in which their captions differ."""

from collections.abc import Mapping
from itertools import takewhile
from typing import Any, NamedTuple

import torch

from capstudy.data.sampling import sample_images
from capstudy.systems.neural.corpus import Features, as_inputs
from capstudy.systems.neural.decoder import Decoder
from capstudy.text.vocabulary import END, FIRST_WORD, Vocabulary

_EXAMPLES, _WORDS = 4, 6


class Compared(NamedTuple):
    """A model, and its inputs and captions for one split."""

    decoder: Decoder
    vocabulary: Vocabulary
    features: Features
    captions: Mapping[str, str]

    @torch.inference_mode()
    def next_words(self, row: int, prefix: str, caption: str) -> dict[str, float]:
        """Return the likeliest next words after `prefix`, with their probabilities.

        If the caption's next word is not among them, it takes the last place.
        """
        context = self.decoder.encode(
            as_inputs(self.features, slice(row, row + 1), torch.device("cpu"))
        )
        words = self.vocabulary.encode(caption)[: len(prefix.split()) + 1]
        chances = self.decoder.teacher_forcing(context, torch.tensor([words]))[0, -1].softmax(-1)
        likeliest = [
            i for i in chances.argsort(descending=True).tolist() if i == END or i >= FIRST_WORD
        ]
        shown = likeliest[:_WORDS]
        if words[-1] not in shown:
            shown[-1] = words[-1]
        return {self.vocabulary.spellings[word]: chances[word].item() for word in shown}


def first_divergence(compared: Mapping[str, Compared], seed: int) -> list[dict[str, Any]]:
    """Return both models' next words, for a seeded sample of images whose captions differ."""
    one, other = (model.captions for model in compared.values())
    rows = {image_id: row for row, image_id in enumerate(one)}
    differing = [image_id for image_id in one if one[image_id] != other[image_id]]
    examples = []
    for place in sample_images(differing, _EXAMPLES, seed, "partings"):
        image_id = differing[place]
        captions = {name: model.captions[image_id] for name, model in compared.items()}
        pairs = zip(one[image_id].split(), other[image_id].split(), strict=False)
        prefix = " ".join(word for word, _ in takewhile(lambda pair: pair[0] == pair[1], pairs))
        following = {
            name: model.next_words(rows[image_id], prefix, captions[name])
            for name, model in compared.items()
        }
        examples.append(
            {
                "image_id": image_id,
                "row": rows[image_id],
                "prefix": prefix,
                "captions": captions,
                "next": following,
            }
        )
    return examples
