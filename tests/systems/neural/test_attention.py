"""The four compared systems, against their equations written out for one caption."""

import math
from itertools import product

import pytest
import torch
from samples import small_inputs, small_model

from capstudy.systems.neural.settings import Attention
from capstudy.text.vocabulary import END, FIRST_WORD, PAD, START

A, B, C = range(FIRST_WORD, FIRST_WORD + 3)
WORDS, PADDED = [B, C, END], torch.tensor([[B, C, END, PAD]])


def lstm_step(model, x, h, c):
    lstm = model.lstm
    total = lstm.weight_ih_l0 @ x + lstm.weight_hh_l0 @ h + lstm.bias_ih_l0 + lstm.bias_hh_l0
    i, f, g, o = total.chunk(4)
    c = f.sigmoid() * c + i.sigmoid() * g.tanh()
    return o.sigmoid() * c.tanh(), c


def attended(model, inputs, choose, words=WORDS):
    """The caption's log-probability and each step's alpha. `choose` gives z."""
    regions = model.project(inputs["regions"][0])
    (h, c), total, alphas = model.begin(regions.mean(0)).tanh().chunk(2), 0, []
    for t, (read, word) in enumerate(zip([START, *words], words, strict=False)):
        energies = [model.energy((model.key(a) + model.query(h)).tanh()) for a in regions]
        alphas.append(torch.cat(energies).softmax(0))
        x = torch.cat([model.embed.weight[read], choose(t, alphas[-1], regions, h)])
        h, c = lstm_step(model, x, h, c)
        total += model.output(model.deep(torch.cat([h, x])).tanh()).log_softmax(0)[word]
    return total, torch.stack(alphas)


def log_prob(model, inputs):
    return (
        model.teacher_forcing(model.encode(inputs), PADDED)[0].log_softmax(1)[range(3), WORDS].sum()
    )


def test_soft_attention_has_the_gate_and_the_doubly_stochastic_penalty():
    model, inputs = small_model("soft-attention"), small_inputs("soft-attention", 1)
    total, alphas = attended(model, inputs, lambda _, p, a, h: model.gate(h).sigmoid() * (p @ a))
    penalty = sum((1 - alphas[:, region].sum()) ** 2 for region in range(4))
    assert model.loss(inputs, PADDED).item() == pytest.approx(
        float(0.05 * penalty - total), rel=1e-4
    )


def test_hard_attention_decodes_with_the_likeliest_region():
    model, inputs = small_model("hard-attention"), small_inputs("hard-attention", 1)
    total, _ = attended(model, inputs, lambda _, p, a, h: a[p.argmax()])
    assert log_prob(model, inputs).item() == pytest.approx(float(total), rel=1e-4)


@pytest.mark.parametrize("entropy", [0, 2])
def test_hard_attentions_gradient_is_on_average_that_of_the_sum_over_all_glances(entropy):
    """With one word, a reward a word is the whole reward, so REINFORCE is unbiased."""
    model, inputs = small_model("hard-attention", spread=0.7), small_inputs("hard-attention", 1)
    model.settings, weight = Attention(entropy=entropy), model.energy.weight.requires_grad_()
    expected, (alpha,) = attended(model, inputs, lambda _, p, a, h: p @ a, [B])
    drawn = sum(
        alpha[i] * attended(model, inputs, lambda _, p, a, h, i=i: a[i], [B])[0] for i in range(4)
    )
    bound = (expected + drawn) / 2 - entropy * (alpha * alpha.log()).sum()
    (exact,) = torch.autograd.grad(-bound, weight)

    many = {"regions": inputs["regions"].expand(100_000, -1, -1)}
    (ours,) = torch.autograd.grad(model.loss(many, torch.full((100_000, 1), B)) / 100_000, weight)
    assert (ours - exact).norm() < 0.03 * exact.norm()
    first = model.baseline.item()
    assert first == pytest.approx((expected + drawn).item() / 2, rel=0.01)
    model.baseline.fill_(-20)
    model.loss(many, torch.full((100_000, 1), B))
    assert model.baseline.item() == pytest.approx(0.9 * -20 + 0.1 * first, rel=1e-3)


def test_semantic_attention_reads_the_top_content_words_at_both_ends():
    model = small_model("semantic-attention", words="abcd")
    model.settings = Attention(attributes=2, sparsity=0.5)
    image = small_inputs("lstm", 1)["image"]
    # "a" is the likeliest, but a function word.
    inputs = {"image": image, "attributes": torch.tensor([[0.9, 0.5, 0.1, 0.6]])}
    e, zero = model.embed.weight[[B, C + 1]], torch.zeros(7)
    (h, c), total, weights = lstm_step(model, model.project(image[0]), zero, zero), 0, []
    for read, word in zip([START, *WORDS], WORDS, strict=False):
        y = model.embed.weight[read]
        alpha = (y @ model.input_key.weight @ e.T).softmax(0)
        h, c = lstm_step(model, y + model.input_scale * (alpha @ e), h, c)
        beta = (h @ model.output_key.weight @ e.tanh().T).softmax(0)
        total += model.output(h + model.output_value(beta @ e.tanh())).log_softmax(0)[word]
        weights.append([alpha.tolist(), beta.tolist()])
    penalty = sum(
        math.hypot(*(sum(step[end][i] for step in weights) for i in range(2))) for end in range(2)
    ) + sum(sum(map(math.sqrt, step[end])) ** 2 for step, end in product(weights, range(2)))
    assert model.loss(inputs, PADDED).item() == pytest.approx(
        float(0.5 * penalty - total), rel=1e-4
    )


def test_sentence_condition_weighs_the_image_by_the_mean_over_the_words_so_far():
    model, inputs = small_model("sentence-condition"), small_inputs("sentence-condition", 1)
    image, zero, said = model.project(inputs["image"][0]), torch.zeros(7), [START]
    (h, c), total = lstm_step(model, torch.cat([image, image]), zero, zero), 0
    for word in WORDS:
        guidance = (image * (1 + model.condition.weight[said]).mean(0)).tanh()
        h, c = lstm_step(model, torch.cat([model.embed.weight[said[-1]], guidance]), h, c)
        total += model.output(h).log_softmax(0)[word]
        said.append(word)
    assert log_prob(model, inputs).item() == pytest.approx(float(total), rel=1e-4)
