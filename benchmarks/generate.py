"""The Transformer's beam search beside transformers' `generate`: generate.py [results/STUDY].

The peer is Pegasus's decoder, which has the same equations. It gets our weights, and its cache is
on. Each has one thread. With a study, its trained `transformer` captions the validation images.
Without one, models with random weights at two studies' sizes are made to write 12 words.
"""

import logging
import sys
from functools import partial
from operator import eq
from pathlib import Path

import numpy as np
import torch
from measuring import seconds
from transformers import PegasusConfig, PegasusForConditionalGeneration
from transformers.modeling_outputs import BaseModelOutput

from capstudy.migrate import open_plan
from capstudy.study.resolving import resolve_study
from capstudy.systems.neural.corpus import Features, as_inputs
from capstudy.systems.neural.decoding import decode
from capstudy.systems.neural.models import ModelConfig, load_captioner
from capstudy.systems.neural.settings import Search
from capstudy.systems.neural.transformer import Transformer
from capstudy.text.vocabulary import END, PAD, START, UNKNOWN, Vocabulary
from capstudy.training.device import choose_device

WORDS, PEERS_BATCHES = 12, (16, 64, 256)
logging.disable()
DEVICE = choose_device("cpu", 1)


@torch.no_grad()
def as_pegasus(ours: Transformer) -> PegasusForConditionalGeneration:
    config = PegasusConfig(
        vocab_size=ours.output.out_features,
        d_model=ours.embed.embedding_dim,
        encoder_layers=0,
        decoder_layers=len(ours.decoder),
        decoder_attention_heads=ours.decoder[0].to_self.heads,
        decoder_ffn_dim=ours.decoder[0].feed_forward[1].out_features,
        activation_function="relu",
        tie_word_embeddings=False,
        pad_token_id=PAD,
        decoder_start_token_id=START,
        eos_token_id=END,
        forced_eos_token_id=None,
    )
    peer = PegasusForConditionalGeneration(config).eval()
    decoder = peer.model.decoder
    decoder.embed_positions.weight *= 0.25
    decoder.embed_tokens, decoder.layer_norm = ours.embed, ours.norm
    peer.lm_head.weight, peer.final_logits_bias[0] = ours.output.weight, ours.output.bias
    for our_layer, layer in zip(ours.decoder, decoder.layers, strict=True):
        layer.self_attn_layer_norm, layer.encoder_attn_layer_norm = (
            our_layer.self_norm,
            our_layer.memory_norm,
        )
        layer.final_layer_norm, first, _, second = our_layer.feed_forward
        copies = {layer.fc1: first.state_dict(), layer.fc2: second.state_dict()}
        for source, target in [
            (our_layer.to_self, layer.self_attn),
            (our_layer.to_memory, layer.encoder_attn),
        ]:
            copies[target.q_proj] = source.query.state_dict()
            copies[target.out_proj] = source.output.state_dict()
            for half, part in enumerate([target.k_proj, target.v_proj]):
                both = source.key_value.state_dict()
                copies[part] = {name: values.chunk(2)[half] for name, values in both.items()}
        for target, weights in copies.items():
            target.load_state_dict(weights)
    return peer


@torch.no_grad()
def memory_of(ours: Transformer, features: Features) -> torch.Tensor:
    """The peer is given this, and is not timed for it."""
    found = []
    with ours.memory_norm.register_forward_hook(lambda *call: found.append(call[-1])):
        ours.encode(as_inputs(features, slice(None), DEVICE))
    return found[0]


def compare(
    name: str, ours: Transformer, vocabulary: Vocabulary, features: Features, search: Search
) -> int:
    """Print the speeds, and count the images that both give the same caption."""
    peer, memory = as_pegasus(ours.eval()), memory_of(ours, features)

    @torch.inference_mode()
    def generate(batch: int) -> list[str]:
        return [
            vocabulary.decode(words[1:].tolist())
            for part in memory.split(batch)
            for words in peer.generate(
                encoder_outputs=BaseModelOutput(last_hidden_state=part),
                num_beams=search.beam,
                length_penalty=search.length_normalisation,
                suppress_tokens=[PAD, START, UNKNOWN],
                min_new_tokens=1,
                max_new_tokens=search.max_length + 1,
            )
        ]

    # They take turns, and the peer gets the best of its sizes of batch.
    work = [partial(decode, ours, vocabulary, features, search, DEVICE)]
    work += [partial(generate, batch) for batch in PEERS_BATCHES]
    our_seconds, *batches = np.min([list(map(seconds, work)) for _ in range(3)], axis=0)
    images, theirs = len(memory), min(batches)
    print(
        f"{name}, beam {search.beam}: {images / our_seconds:.1f} images a second, "
        f"{theirs / our_seconds:.2f} times `generate` ({images / theirs:.1f})"
    )
    return sum(map(eq, work[0]()["caption"], work[-1]()))


def trained(folder: Path) -> None:
    plan = open_plan(folder.name, folder.parent)
    system, weights = plan.systems["transformer"], plan.paths.model("transformer", 1).weights
    features = system.read_inputs(plan.images("val"))
    same = compare(plan.name, *load_captioner([weights]), features, system.settings.search)
    print(f"{same:,} of {len(features['regions']):,} captions are the same")


def untrained(study: str, size: int, regions: int, images: int) -> None:
    system = resolve_study(study).systems["transformer"]
    vocabulary, width = Vocabulary([f"w{n}" for n in range(size)]), system.settings.embedding
    memory = np.random.default_rng(0).standard_normal((images, regions, width), np.float32)
    network = system.network() | {"encoder_layers": 0}
    config = ModelConfig(
        system="transformer", network=network, sizes={"regions": width}, words=vocabulary.words
    )
    torch.manual_seed(0)
    ours = config.build()
    ours.output.bias.data[END] -= 100
    search = system.settings.search.model_copy(update={"max_length": WORDS})
    compare(f"{study}'s size", ours, vocabulary, {"regions": memory}, search)


if sys.argv[1:]:
    trained(Path(sys.argv[1]))
else:
    untrained("flickr8k-today", size=2_500, regions=17, images=340)
    untrained("coco-today", size=9_500, regions=50, images=48)
