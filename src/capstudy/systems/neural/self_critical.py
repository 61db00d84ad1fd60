"""Self-critical training on CIDEr-D (Rennie et al. 2017), for any decoder."""

from collections.abc import Iterable, Sequence

import numpy as np
import torch
from torch import Tensor, nn

from capstudy.metrics.cider import CiderD
from capstudy.systems.neural.corpus import Corpus
from capstudy.systems.neural.decoder import Decoder, Inputs, reorder, word_loss
from capstudy.systems.neural.decoding import decode
from capstudy.systems.neural.search import steps_between_checks
from capstudy.systems.neural.settings import Search, SelfCritical
from capstudy.text.vocabulary import END, PAD, Vocabulary
from capstudy.training.loop import Rows, Task


@torch.inference_mode()
def sample(
    decoder: Decoder, inputs: Inputs, samples: int, max_length: int, temperature: float
) -> Tensor:
    """Generate each image's greedy caption, and then `samples` random captions.

    Returns words (B, 1 + samples, T), filled with PAD.
    """
    context = decoder.encode(inputs)
    log_probs, state = decoder.start(context)
    first = torch.zeros(len(log_probs), 1 + samples, dtype=torch.long, device=log_probs.device)
    (log_probs, state), ended, columns = reorder((log_probs, state), first), first.bool(), []
    for length in range(max_length + 1):
        # Padding and the start token have ids below END, and must never be generated.
        allowed = log_probs[..., END:]
        cumulative = (allowed[:, 1:] / temperature).softmax(-1).cumsum(-1)
        points = torch.rand_like(cumulative[..., -1:]) * cumulative[..., -1:]
        drawn = torch.searchsorted(cumulative, points)[..., 0]
        words = END + torch.cat([allowed[:, :1].argmax(-1), drawn], dim=1)
        columns.append(words.masked_fill(ended, PAD))
        ended = ended | (words == END)
        if length % steps_between_checks(ended.device) == 0 and ended.all():
            break
        log_probs, state = decoder.step(context, state, words)
    return torch.stack(columns, dim=-1)


class Reward:
    """CIDEr-D, with the document frequencies of these references.

    The end token counts as a word. Otherwise a model learns to stop at "a man in a".
    """

    def __init__(self, references: Sequence[Sequence[str]], vocabulary: Vocabulary) -> None:
        self.spellings, end = vocabulary.spellings, vocabulary.spellings[END]
        self.cider = CiderD([[f"{caption} {end}" for caption in group] for group in references])

    def __call__(self, words: Tensor, images: Rows) -> Tensor:
        """Compute the rewards (B, K) of the captions `words` (B, K, T)."""
        captions = [
            " ".join(self.spellings[word] for word in row if word != PAD)
            for row in words.flatten(0, 1).tolist()
        ]
        scores = self.cider.token_statistics(captions, np.repeat(images, words.shape[1]))[:, 0]
        return torch.from_numpy(scores).view(words.shape[:2]).float().to(words.device)


class SelfCriticism(Task[Rows]):
    """Makes sampled captions likelier if they beat the greedy caption. An example is an image."""

    model: Decoder

    def __init__(
        self,
        model: Decoder,
        vocabulary: Vocabulary,
        train: Corpus,
        val: Corpus,
        settings: SelfCritical,
    ) -> None:
        self.model, self.vocabulary, self.settings = model, vocabulary, settings
        self.train, self.val, self.examples = train, val, len(train.image_ids)
        self.reward, self.scorer = Reward(train.references, vocabulary), CiderD(val.references)
        # Turn dropout off, because the gradient must be that of the distribution that was sampled.
        # `eval()` cannot do this, because cuDNN's recurrent layers have no gradient in that mode.
        for module in model.modules():
            if isinstance(module, nn.Dropout):
                module.p = 0.0

    def load(self, batches: Sequence[Rows]) -> Iterable[Rows]:
        return batches

    def loss(self, batch: Rows) -> Tensor:
        images, count = torch.from_numpy(batch).to(self.train.words.device), self.settings.samples
        longest, temperature = self.settings.max_length, self.settings.temperature
        # Sample without autocast. It would cache the copies of the weights that it makes here,
        # which have no gradient, and reuse them for the loss.
        with torch.autocast(images.device.type, enabled=False):
            words = sample(self.model, self.train.inputs(images), count, longest, temperature)
        rewards = self.reward(words, batch)
        advantages = (rewards[:, 1:] - rewards[:, :1]).reshape(-1, 1)
        drawn = words[:, 1:].flatten(0, 1).clone()
        context = self.model.encode(self.train.inputs(images.repeat_interleave(count)))
        logits = self.model.teacher_forcing(context, drawn) / temperature
        return word_loss(logits, drawn, weights=advantages) / len(drawn)

    def validation_loss(self) -> float:
        """Return the negative of CIDEr-D on the validation split."""
        search = Search(beam=self.settings.beam, max_length=self.settings.max_length)
        found = decode(self.model, self.vocabulary, self.val.arrays, search, self.val.words.device)
        return -100 * self.scorer.token_statistics(found["caption"].tolist())[:, 0].mean()
