import numpy as np
import pytest
import torch
from samples import small_inputs, small_model, split_of

from capstudy.systems.neural.architectures import ARCHITECTURES
from capstudy.systems.neural.corpus import Corpus, cross_entropy
from capstudy.systems.neural.decoder import Decoder
from capstudy.systems.neural.ensemble import Ensemble
from capstudy.text.vocabulary import END, FIRST_WORD, START, Vocabulary

A, B, C = range(FIRST_WORD, FIRST_WORD + 3)
CAPTIONS = torch.tensor([[A, C, A, B, END], [B, B, A, C, END], [C, A, B, A, END]])
READ = [torch.full((3,), START), *CAPTIONS.T[:-1]]

# Yao et al., section 3.2: the sequence x, from the projected image I, attributes A and words w.
EQUATIONS = {
    "lstm": lambda i, a, words: [i, *words],
    "lrcn": lambda i, a, words: [w + i for w in words],
    "lstm-a1": lambda i, a, words: [a, *words],
    "lstm-a2": lambda i, a, words: [i, a, *words],
    "lstm-a3": lambda i, a, words: [a, i, *words],
    "lstm-a4": lambda i, a, words: [a, *(w + i for w in words)],
    "lstm-a5": lambda i, a, words: [i, *(w + a for w in words)],
    "lstm-a-oracle": lambda i, a, words: [a, i, *words],
}


def affine(layer, x):
    return x @ layer.weight.T + layer.bias


def unrolled_lstm(model, sequence):
    lstm, outputs = model.lstm, []
    h = c = torch.zeros(3, lstm.hidden_size)
    for x in sequence:
        total = (
            x @ lstm.weight_ih_l0.T + h @ lstm.weight_hh_l0.T + lstm.bias_ih_l0 + lstm.bias_hh_l0
        )
        i, f, g, o = total.chunk(4, dim=1)
        c = g.tanh() * i.sigmoid() + c * f.sigmoid()
        h = c.tanh() * o.sigmoid()
        outputs.append(affine(model.output, h))
    return torch.stack(outputs[-len(READ) :], dim=1)


def assert_gives(model, inputs, logits):
    torch.testing.assert_close(
        model.teacher_forcing(model.encode(inputs), CAPTIONS), logits, atol=1e-4, rtol=1e-4
    )


@pytest.mark.parametrize("system", EQUATIONS)
def test_each_variant_follows_the_papers_equations(system):
    model, inputs = small_model(system), small_inputs(system)
    given = {kind: affine(model.project[kind], values) for kind, values in inputs.items()}
    attributes = given.get("oracle" if system == "lstm-a-oracle" else "attributes")
    sequence = EQUATIONS[system](
        given.get("image"), attributes, [model.embed.weight[w] for w in READ]
    )
    assert_gives(model, inputs, unrolled_lstm(model, sequence))


def test_the_mrnn_starts_a_gru_from_the_image():
    model, inputs = small_model("mrnn"), small_inputs("mrnn")
    gru, h, outputs = model.gru, affine(model.project, inputs["image"]).tanh(), []
    for words in READ:
        xr, xz, xn = (model.embed.weight[words] @ gru.weight_ih_l0.T + gru.bias_ih_l0).chunk(3, 1)
        hr, hz, hn = (h @ gru.weight_hh_l0.T + gru.bias_hh_l0).chunk(3, 1)
        keep = (xz + hz).sigmoid()
        h = (1 - keep) * (xn + (xr + hr).sigmoid() * hn).tanh() + keep * h
        outputs.append(affine(model.output, h))
    assert_gives(model, inputs, torch.stack(outputs, dim=1))


def test_d_lstm_reads_the_words_not_yet_mentioned():
    model, remaining, sequence = small_model("d-lstm"), [{A, B}, {B}, set()], []
    for words in READ:
        remaining = [
            unsaid - {word} for unsaid, word in zip(remaining, words.tolist(), strict=True)
        ]
        auxiliary = torch.stack([model.g.weight[list(unsaid)].sum(0) for unsaid in remaining])
        sequence.append(model.embed.weight[words] + auxiliary)
    assert_gives(
        model,
        {"detected": torch.tensor([[1.0, 1], [0, 1], [0, 0]])},
        unrolled_lstm(model, sequence),
    )


@pytest.mark.parametrize("system", ARCHITECTURES)
def test_teacher_forcing_and_stepping_agree(system):
    model = small_model(system)
    context = model.encode(small_inputs(system))
    stepped = Decoder.teacher_forcing(model, context, CAPTIONS)
    torch.testing.assert_close(
        model.teacher_forcing(context, CAPTIONS).log_softmax(-1), stepped, atol=1e-4, rtol=1e-4
    )


def test_an_ensemble_averages_probabilities():
    members, inputs = (
        [small_model("lstm-a5", seed=seed) for seed in range(3)],
        small_inputs("lstm-a5"),
    )
    mean = sum(m.teacher_forcing(m.encode(inputs), CAPTIONS).softmax(-1) for m in members) / 3
    assert_gives(Ensemble(members), inputs, mean.log())


def test_perplexity_counts_the_end_and_unknown_words_but_no_padding():
    model = small_model("lstm")
    model.output.weight.zero_()
    chances = torch.tensor([0, 0, 0.4, 0.1, 0.3, 0.15, 0.05])
    model.output.bias.copy_(chances.clamp(min=1e-30).log())
    captions, features = split_of({"1": ["a", "b zebra a"]}), {"image": np.ones((1, 5), np.float32)}
    corpus = Corpus(captions, features, Vocabulary("abc"), torch.device("cpu"))
    assert cross_entropy(model, corpus) == pytest.approx(
        -np.log([0.3, 0.4, 0.15, 0.1, 0.3, 0.4]).mean()
    )
