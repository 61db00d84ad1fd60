"""Attention over an image's likeliest attributes (You et al. 2016, "ATT")."""

from collections.abc import Collection, Mapping

import torch
from torch import Tensor, nn

from capstudy.features.detector.labels import FUNCTION_WORDS
from capstudy.systems.neural.built_in import BuiltInDecoder
from capstudy.systems.neural.decoder import Context, Inputs, State, previous_words, word_loss
from capstudy.systems.neural.recurrent import step_lstm
from capstudy.systems.neural.settings import Network
from capstudy.text.vocabulary import FIRST_WORD, PAD, Vocabulary
from capstudy.training.layers import Lstm


class SemanticAttention(BuiltInDecoder):
    """The LSTM reads the image, then the words. e_i are the attributes' own word embeddings.

    alpha = softmax over i of word . U e_i         x = word + w_in * sum_i alpha_i e_i
    beta = softmax over i of h . V tanh(e_i)       p = softmax(O (h + W sum_i beta_i tanh(e_i)))

    As in D-LSTM, word id i is the detector's word i - FIRST_WORD.
    """

    eligible: Tensor

    def __init__(
        self,
        network: Network,
        vocabulary: Vocabulary,
        sizes: Mapping[str, int],
        function_words: Collection[str] = FUNCTION_WORDS,
    ) -> None:
        super().__init__(network, vocabulary, {"image": sizes["image"]})
        width, hidden, self.settings = network.embedding, network.hidden, network.attention
        known = vocabulary.words[: sizes["attributes"]]
        content = [column for column, word in enumerate(known) if word not in function_words]
        self.register_buffer("eligible", torch.tensor(content or [0]))
        self.project = nn.Linear(sizes["image"], width)
        self.input_key = nn.Linear(width, width, bias=False)
        self.input_scale = nn.Parameter(torch.ones(width))
        self.output_key = nn.Linear(width, hidden, bias=False)
        self.output_value = nn.Linear(width, hidden, bias=False)
        self.lstm = Lstm(width, hidden, batch_first=True)

    def encode(self, inputs: Inputs) -> Context:
        """Project the image to (B, 1, embedding), and embed its likeliest attributes.

        The input attention and the output attention each get keys and values (B, attributes, ...).
        """
        image = self.project(self.input_dropout(self.standardise["image"](inputs["image"])))
        count = min(self.settings.attributes, len(self.eligible))
        likeliest = inputs["attributes"][:, self.eligible].topk(count).indices
        words = self.embed(FIRST_WORD + self.eligible[likeliest])
        return {
            "image": image[:, None],
            "input": (self.input_key(words), self.input_scale * words),
            "output": (self.output_key(words.tanh()), self.output_value(words.tanh())),
        }

    def initial_state(self, context: Context) -> State:
        return tuple(part.transpose(0, 1) for part in self.lstm(context["image"])[1])

    def step(self, context: Context, state: State, words: Tensor) -> tuple[Tensor, State]:
        read, _ = _attend(self.embed(words), *context["input"])
        state = step_lstm(self.lstm, self.input_dropout(read), state)
        return self.log_probs(_attend(state[0], *context["output"])[0]), state

    def teacher_forcing(self, context: Context, captions: Tensor) -> Tensor:
        return self._unroll(context, captions)[0]

    def loss(self, inputs: Inputs, captions: Tensor, label_smoothing: float = 0.0) -> Tensor:
        logits, *attentions = self._unroll(self.encode(inputs), captions)
        penalty = sum(_regulariser(log_weights, captions != PAD) for log_weights in attentions)
        return word_loss(logits, captions, label_smoothing) + self.settings.sparsity * penalty

    def _unroll(self, context: Context, captions: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Compute the logits, log alpha and log beta of whole captions.

        The LSTM's inputs do not depend on its outputs, so all positions are taken at once.
        """
        read, log_alpha = _attend(self.embed(previous_words(captions)), *context["input"])
        hidden, _ = self.lstm(torch.cat([context["image"], self.input_dropout(read)], dim=1))
        output, log_beta = _attend(hidden[:, 1:], *context["output"])
        return self.logits(output), log_alpha, log_beta


def _attend(queries: Tensor, keys: Tensor, values: Tensor) -> tuple[Tensor, Tensor]:
    """Each query plus what it attends to, and the logarithms of the weights."""
    log_weights = (queries @ keys.transpose(1, 2)).float().log_softmax(-1)
    return queries + log_weights.exp() @ values, log_weights


def _regulariser(log_weights: Tensor, real: Tensor) -> Tensor:
    """Compute the penalty on attention weights.

    It is least when each word attends to one attribute, and the caption to all of them evenly.
    """
    over_words = (log_weights.exp() * real[..., None]).sum(1).norm(dim=1)
    within_words = (0.5 * log_weights).exp().sum(2).square() * real
    return over_words.sum() + within_words.sum()
