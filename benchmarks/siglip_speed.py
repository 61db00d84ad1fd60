"""`siglip` beside the bare model on tensors in memory: siglip_speed.py FLICKR8K [IMAGES]

Each round takes other images, so nothing is cached, and the two take turns. Neither's time includes
loading the model. Ours includes hashing, checking and decoding the files, and storing the vectors.
"""

import os
import sys
import tempfile
from pathlib import Path

import torch
from measuring import seconds

from capstudy.data.folders import image_files
from capstudy.data.image import Image
from capstudy.data.photographs import load_image
from capstudy.data.readers.captions import read_references
from capstudy.features.batches import in_batches
from capstudy.metrics.embeddings.encoders import Encoder
from capstudy.metrics.embeddings.networks import TEXTS_A_BATCH
from capstudy.metrics.embeddings.siglip import Siglip
from capstudy.metrics.models import chosen_models
from capstudy.metrics.resources import Resources
from capstudy.store.memory import keep_freed_memory

ROUNDS = 2
folder, size = Path(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else 32
references = read_references(folder / "Flickr8k.token.txt")
scratch = tempfile.TemporaryDirectory()
os.environ["CAPSTUDY_CACHE"] = scratch.name
keep_freed_memory()
encoder = Encoder(chosen_models({})["siglip"])
network, resources = encoder.network, Resources(encoders={"siglip": encoder})


def one_round(ids):
    """The seconds of the bare model on images and on texts, and of a first and a second system."""
    files = image_files(folder, ids)
    images = [Image(image, file) for image, file in zip(ids, files, strict=True)]
    first, second = ([references[image][n] for image in ids] for n in range(2))
    pixels = [
        network.processor(images=list(map(load_image, batch)), return_tensors="pt").to(
            network.device
        )
        for batch in in_batches(files, network.device)
    ]
    tokens = network.tokenizer(first, padding="max_length", truncation=True, return_tensors="pt")
    batches = tokens["input_ids"].to(network.device).split(TEXTS_A_BATCH[network.device.type])
    model = network.model
    with torch.inference_mode():
        return (
            seconds(
                lambda: [
                    model.get_image_features(**inputs).pooler_output.cpu() for inputs in pixels
                ]
            ),
            seconds(
                lambda: [
                    model.get_text_features(token_ids).pooler_output.cpu() for token_ids in batches
                ]
            ),
            seconds(lambda: Siglip(images, resources).statistics(first, images)),
            seconds(lambda: Siglip(images, resources).statistics(second, images)),
        )


ids = list(references)
one_round(ids[:2])
rounds = [one_round(ids[2 + n * size : 2 + (n + 1) * size]) for n in range(ROUNDS)]
bare_images, bare_texts, first, second = map(sum, zip(*rounds, strict=True))
count = ROUNDS * size
print(f"On the {network.device}, with {torch.get_num_threads()} threads and {count} images")
print(
    f"The bare model: {count / bare_images:.1f} images or {count / bare_texts:.1f} texts a second"
)
print(f"The first system: {(bare_images + bare_texts) / first:.2f} times the bare model's speed")
print(f"A second system: {bare_texts / second:.2f} times the bare model's speed on texts alone")
