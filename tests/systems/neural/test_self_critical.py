from collections import Counter
from itertools import product

import numpy as np
import pytest
import torch
from samples import small_inputs, small_model, split_of
from toolkit import official_scores

from capstudy.systems.neural.architectures import ARCHITECTURES
from capstudy.systems.neural.corpus import Corpus
from capstudy.systems.neural.decoder import log_likelihoods
from capstudy.systems.neural.self_critical import Reward, SelfCriticism, sample
from capstudy.systems.neural.settings import SelfCritical
from capstudy.text.vocabulary import END, PAD, Vocabulary
from capstudy.training.loop import fit

VOCABULARY = Vocabulary("abc")
REFERENCES = {"1": ["a b", "a b"], "2": ["c c a"], "3": ["b c", "b c"]}


def test_draws_follow_the_models_probabilities_and_the_first_is_greedy():
    model, inputs = small_model("lstm-a5", spread=0.6), small_inputs("lstm-a5", 1)
    model.output.bias[:END] = -1e9
    (words,) = sample(model, inputs, 20_000, max_length=1, temperature=0.5)
    for caption, count in Counter(map(tuple, words[1:].tolist())).items():
        row = torch.tensor([caption])
        chance = (
            log_likelihoods(2 * model.teacher_forcing(model.encode(inputs), row), row).exp().item()
        )
        assert count / 20_000 == pytest.approx(chance, abs=0.01)
    likeliest = model.teacher_forcing(model.encode(inputs), words[:1])[0].argmax(1)
    assert words[0, 0] == likeliest[0]


def test_the_reward_is_the_toolkits_cider_with_the_end_token_as_a_word():
    captions, references = ["a b", "c a", "b c b"], list(REFERENCES.values())
    words = torch.from_numpy(VOCABULARY.encode_all(captions))[:, None]
    _, official = official_scores(
        "cider_d",
        [[f"{text} stop" for text in group] for group in references],
        [f"{text} stop" for text in captions],
    )["cider_d"]
    # A batch's rewards keep the whole training set's document frequencies.
    rewards = Reward(references, VOCABULARY)(words[[2, 0]], np.array([2, 0]))
    assert rewards[:, 0].tolist() == pytest.approx([official[2], official[0]])


def task_of(system, **settings):
    model = small_model(system, spread=0.4)
    model.output.bias[:END] = -1e9
    features = {kind: values.numpy() for kind, values in small_inputs(system).items()}
    corpus = Corpus(split_of(REFERENCES), features, VOCABULARY, torch.device("cpu"))
    model.requires_grad_().train()
    return SelfCriticism(model, VOCABULARY, corpus, corpus, SelfCritical(**settings))


@pytest.mark.parametrize("system", ARCHITECTURES)
def test_the_gradient_is_on_average_that_of_the_expected_reward_over_all_captions(system):
    task, image = task_of(system, samples=20_000, max_length=1, temperature=0.5), np.array([2])
    words = range(END + 1, len(VOCABULARY))
    every = torch.tensor([(END, PAD), *product(words, [END, *words])])
    inputs = task.train.inputs(torch.full((len(every),), 2))
    chances = log_likelihoods(
        2 * task.model.teacher_forcing(task.model.encode(inputs), every), every
    ).exp()
    expected = chances @ task.reward(every[None], image)[0]
    (exact,) = torch.autograd.grad(-expected, task.model.output.weight)
    (ours,) = torch.autograd.grad(task.loss(image), task.model.output.weight)
    assert (ours - exact).norm() < 0.15 * exact.norm()


def test_training_keeps_the_epoch_of_highest_validation_cider():
    task = task_of("lrcn", samples=20, max_length=4, training={"epochs": 30, "learning_rate": 0.02})
    before = task.validation_loss()
    history = fit(task, task.settings.training, 1, torch.device("cpu"))
    assert task.validation_loss() == history["val_loss"].min() < before - 50
