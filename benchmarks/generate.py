"""The Transformer's beam search beside transformers' `generate`, on one thread: generate.py.

The peer is BART's decoder, with the same layers, widths and vocabulary, and with its cache on. Both
have random weights, read a memory of the same length, and are made to write 12 words.
The end token takes one more step.
"""

import logging
from functools import partial

import numpy as np
import torch
from measuring import seconds
from transformers import BartConfig, BartForConditionalGeneration
from transformers.modeling_outputs import BaseModelOutput

from capstudy.study.resolving import resolve_study
from capstudy.systems.neural.decoding import decode
from capstudy.systems.neural.models import ModelConfig
from capstudy.text.vocabulary import END, Vocabulary
from capstudy.training.device import choose_device

WORDS = 12
logging.disable()
DEVICE = choose_device("cpu", 1)


def compare(study: str, size: int, regions: int, images: int) -> None:
    system = resolve_study(study).systems["transformer"]
    network = system.settings
    search, width = (
        system.settings.search.model_copy(update={"max_length": WORDS}),
        network.embedding,
    )
    vocabulary = Vocabulary([f"w{n}" for n in range(size)])
    memory = np.random.default_rng(0).standard_normal((images, regions, width), np.float32)
    config = ModelConfig(
        system="transformer",
        network=system.network() | {"encoder_layers": 0},
        sizes={"regions": width},
        words=vocabulary.words,
    )
    ours = config.build()
    ours.output.bias.data[END] -= 100
    sizes = {
        "layers": network.layers,
        "attention_heads": network.heads,
        "ffn_dim": network.hidden,
    }
    peer = BartForConditionalGeneration(
        BartConfig(
            vocab_size=len(vocabulary),
            d_model=width,
            encoder_layers=0,
            activation_function="relu",
            forced_eos_token_id=None,
            **{f"decoder_{name}": value for name, value in sizes.items()},
        )
    ).eval()

    @torch.inference_mode()
    def generate(batch: int) -> None:
        for part in torch.from_numpy(memory).split(batch):
            peer.generate(
                encoder_outputs=BaseModelOutput(last_hidden_state=part),
                num_beams=search.beam,
                min_new_tokens=WORDS,
                max_new_tokens=WORDS + 1,
            )

    # They take turns, and the peer gets the better of two sizes of batch.
    work = [partial(decode, ours, vocabulary, {"regions": memory}, search, DEVICE)]
    work += [partial(generate, batch) for batch in (images // 4, images)]
    own, *batches = np.min([list(map(seconds, work)) for _ in range(4)], axis=0)
    theirs = min(batches)
    print(
        f"{study}, beam {search.beam}: {images / own:.1f} images a second, "
        f"{theirs / own:.2f} times `generate` ({images / theirs:.1f})"
    )


compare("flickr8k-today", size=2_500, regions=17, images=340)
compare("coco-today", size=9_500, regions=50, images=48)
