import math

import numpy as np
import pytest
import torch
from samples import split_of

from capstudy.systems.reranked.dmsm.model import Dmsm, ModelConfig, load_dmsm
from capstudy.systems.reranked.dmsm.recall import ranks, recall
from capstudy.systems.reranked.dmsm.train import Pairs, contrastive_loss, train_dmsm
from capstudy.systems.reranked.dmsm.trigrams import all_trigrams, trigrams
from capstudy.systems.reranked.settings import DmsmSettings


@torch.no_grad()
def test_the_text_tower_is_a_convolution_over_trigram_counts():
    assert trigrams("dog") == ["#do", "dog", "og#"]
    known = all_trigrams(["a dog banana"])
    model = Dmsm(ModelConfig(settings=DmsmSettings(width=4), image_size=3, trigrams=known)).eval()
    torch.nn.init.normal_(model.convolution.weight)
    captions = ["dog", "a banana dogs xyz a"]
    found, _ = model.embed_all(captions, np.ones((1, 3), np.float32))
    kernel = model.convolution.weight.unflatten(1, (3, 4)).permute(2, 0, 1)
    for caption, vector in zip(captions, found, strict=True):
        counts = torch.tensor(
            [[float(trigrams(word).count(t)) for word in caption.split()] for t in known]
        )
        pooled = torch.nn.functional.conv1d(counts, kernel, model.bias, padding=1).tanh().amax(1)
        expected = model.text_tower[2](pooled).tanh()
        torch.testing.assert_close(vector, expected / expected.norm())


def test_a_caption_of_the_same_image_is_never_a_negative():
    cosines = torch.tensor([[0.5, 0.9, 0.1], [0.9, 0.4, 0.2], [0.3, 0.0, 0.6]])
    keys = torch.tensor([[0.9, 0.9, 0.1], [0.9, 0.9, 0.1], [0.2, 0.7, 0.9]])
    loss = contrastive_loss(
        cosines, torch.tensor([7, 7, 8]), keys, DmsmSettings(negatives=1, gamma=10)
    )
    assert loss.item() == pytest.approx(
        sum(math.log(1 + math.exp(-10 * gap)) for gap in (0.4, 0.2, 0.6)) / 3
    )


def test_ranks_by_hand():
    found = ranks(np.array([[0.1, 0.9], [0.5, 0.2], [0.7, 0.8]]), np.array([0, 0, 1]))
    assert {key: counts.tolist() for key, counts in found.items()} == {
        "image_to_caption": [1, 1],
        "caption_to_image": [1, 0, 0],
    }


def test_it_learns_to_match_and_is_stored_whole(tmp_path):
    names = ["dog", "cat", "horse", "bird", "sheep", "whale"]
    pairs = Pairs(
        split_of({name: [f"a {name}", f"the big {name}"] for name in names}),
        np.eye(6, dtype=np.float32),
    )
    settings = DmsmSettings(
        width=16, training={"epochs": 40, "batch_size": 12, "learning_rate": 0.02}
    )
    model, _ = train_dmsm(settings, pairs, pairs, torch.device("cpu"))
    model.save(tmp_path / "model.safetensors")
    model = load_dmsm(tmp_path / "model.safetensors")
    assert recall(model, pairs)["caption_to_image"]["1"] == 100
    right, wrong = model.similarity(pairs.vectors, ["two horses", "two whales"], np.array([2, 2]))
    assert right > wrong + 0.3
