"""Beam search over many images at once, for any decoder."""

from typing import NamedTuple

import torch
from torch import Tensor

from capstudy.systems.neural.built_in import BuiltInDecoder
from capstudy.systems.neural.decoder import Decoder, Inputs, reorder, select
from capstudy.systems.neural.settings import Search
from capstudy.text.vocabulary import END, FIRST_WORD, PAD
from capstudy.training.device import full_float32

_NEVER = -torch.inf
# Finished images leave the batch once they are this share of it.
_IDLE_SHARE = 0.04
# The share is larger for a user's decoder, because the remaining images must be encoded again.
_IDLE_SHARE_TO_ENCODE = 0.15
_BLOCK = 64


class Hypotheses(NamedTuple):
    """Captions for each image: `words` (B, N, max_length), filled with PAD; the rest (B, N).

    `score` ranks them. A slot whose score is -inf is empty.
    """

    words: Tensor
    log_prob: Tensor
    score: Tensor

    def best(self, other: "Hypotheses", count: int) -> "Hypotheses":
        """Merge two sets of hypotheses, and keep each image's `count` best, best first."""
        both = Hypotheses(*(torch.cat(pair, 1) for pair in zip(self, other, strict=True)))
        return Hypotheses(*reorder(both, both.score.topk(count).indices))


@torch.inference_mode()
@full_float32()
def beam_search(
    decoder: Decoder, inputs: Inputs, search: Search, n_best: int = 1
) -> tuple[Hypotheses, Tensor]:
    """Find each image's `n_best` captions, and whether (B,) they ended with the end token.

    At each length the `beam` likeliest continuations go on. For a single caption, the end token
    must be among the `beam` likeliest too, so a beam of 1 is greedy search. For a list, every
    hypothesis is also ended at every length, or the list would run short. An image for which
    nothing ended gets its unfinished hypotheses.
    """
    context = decoder.encode(inputs)
    log_probs, state = decoder.start(context)
    images, device = len(log_probs), log_probs.device
    words, totals = (
        torch.full((images, 1, search.max_length), PAD, device=device),
        log_probs.new_zeros(images, 1),
    )
    nothing = log_probs.new_full((images, n_best), _NEVER)
    ended = Hypotheses(words.expand(-1, n_best, -1), nothing, nothing)
    # `ended` holds the finished captions of the `active` images, and `found` those of all images.
    active, found = (
        torch.arange(images, device=device),
        Hypotheses(*(part.clone() for part in ended)),
    )
    longest = (search.max_length + 1) ** search.length_normalisation
    check_every = steps_between_checks(device)
    # A user's context may be any object, so only a built-in decoder's can be cut to fewer images.
    built_in = isinstance(decoder, BuiltInDecoder)
    idle_share = _IDLE_SHARE if built_in else _IDLE_SHARE_TO_ENCODE

    for length in range(search.max_length + 1):
        kept, parents, chosen = _likeliest(totals, log_probs, search.beam)
        if length > 0:
            closed = totals + log_probs[..., END]
            if n_best == 1:
                rivals = torch.cat([kept, closed], 1)
                cut = rivals.topk(min(search.beam, rivals.shape[1])).values[:, -1:]
                closed = closed.masked_fill(closed < cut, _NEVER)
            score = closed / (length + 1) ** search.length_normalisation
            ended = ended.best(Hypotheses(words, closed, score), n_best)
        if length == search.max_length:
            break
        # Log-probability only falls, so this bounds the score of anything still to come.
        hopeful = kept[:, 0] / longest > ended.score[:, -1]
        left = hopeful.nonzero()[:, 0] if length % check_every == 0 else active
        if not len(left):
            break
        if len(left) <= (1 - idle_share) * len(active):
            _store(found, active, ended)
            going = active, tuple(ended), kept, parents, chosen, words, state
            active, parts, kept, parents, chosen, words, state = select(going, left)
            ended = Hypotheses(*parts)
            context = select(context, left) if built_in else decoder.encode(select(inputs, active))
        totals = kept
        words, state = reorder((words, state), parents)
        words[..., length] = chosen
        log_probs, state = decoder.step(context, state, chosen)

    finished = torch.ones(images, dtype=torch.bool, device=device)
    finished[active] = ended.score[:, 0] > _NEVER
    fallback = totals.masked_fill(finished[active, None], _NEVER)
    _store(found, active, ended.best(Hypotheses(words, fallback, fallback / longest), n_best))
    return found, finished


def steps_between_checks(device: torch.device) -> int:
    """Choose how many steps pass between checks for captions that have ended.

    A check makes the host wait for the GPU, so checks are rarer on a GPU.
    """
    return 1 if device.type == "cpu" else 4


def _store(found: Hypotheses, images: Tensor, hypotheses: Hypotheses) -> None:
    for whole, part in zip(found, hypotheses, strict=True):
        whole[images] = part


def _likeliest(totals: Tensor, log_probs: Tensor, count: int) -> tuple[Tensor, Tensor, Tensor]:
    """Find the best continuations by a real word: totals, parents and words, each (B, count).

    `topk` is slow and `amax` is fast. The best `count` words lie in the `count` blocks whose maxima
    are highest, so only those blocks are searched.
    """
    real = log_probs[..., FIRST_WORD:]
    images, hypotheses, size = real.shape
    block = min(_BLOCK, size)
    maxima = [real.unfold(2, block, block).amax(3)]
    maxima += [real[..., size - size % block :].amax(2, keepdim=True)] if size % block else []
    peaks = totals[..., None] + torch.cat(maxima, 2)
    chosen = peaks.flatten(1).topk(min(count, peaks[0].numel())).indices
    parents, firsts = chosen // peaks.shape[2], chosen % peaks.shape[2] * block
    # A short last block is read from further back, and the words before its first are masked.
    starts = firsts.clamp(max=size - block)
    owners, offsets = (torch.arange(length, device=real.device) for length in (images, block))
    scores = real.unfold(2, block, 1)[owners[:, None], parents, starts]
    scores += totals.gather(1, parents)[..., None]
    scores.masked_fill_(offsets < (firsts - starts)[..., None], _NEVER)
    kept, best = scores.flatten(1).topk(min(count, hypotheses * size))
    words = FIRST_WORD + starts.gather(1, best // block) + best % block
    return kept, parents.gather(1, best // block), words
