import numpy as np
import pytest
import torch

from capstudy.features.detector.bags import StoredBags
from capstudy.features.detector.calibration import calibrate, detected_words
from capstudy.features.detector.evaluation import average_precision
from capstudy.features.detector.model import noisy_or
from capstudy.features.detector.train import Detection, Labelled, frozen_detector
from capstudy.features.settings import DetectorSettings
from capstudy.training.loop import fit


def test_noisy_or_is_equation_1():
    logits = torch.randn(3, 5, 4, generator=torch.Generator().manual_seed(0)) * 3
    absent = (1 - logits.double().sigmoid()).prod(1)
    present, found_absent = noisy_or(logits)
    torch.testing.assert_close(present.exp(), (1 - absent).float())
    torch.testing.assert_close(found_absent, absent.log().float())


@pytest.mark.parametrize("logit", [-200.0, -20.0, 200.0])
def test_noisy_or_keeps_its_gradient_where_the_product_rounds(logit):
    logits = torch.full((1, 144, 1), logit, requires_grad=True)
    present, absent = noisy_or(logits)
    (present if logit < 0 else -absent).sum().backward()
    assert present.item() == pytest.approx(min(0, logit + np.log(144)), abs=1e-4)
    assert logits.grad.sum().item() == pytest.approx(1 if logit < 0 else 144, rel=1e-3)


def test_it_finds_the_region_from_labels_of_whole_images():
    random = np.random.default_rng(0)
    regions, labels = (
        random.normal(0, 0.3, (300, 9, 6)).astype(np.float32),
        random.random((300, 1)) < 0.4,
    )
    where, shown = random.integers(9, size=300), np.flatnonzero(labels)
    regions[shown, where[shown], 2] += 3
    settings = DetectorSettings(training={"epochs": 15, "learning_rate": 0.1})
    detector = frozen_detector(["dog"], regions, labels, settings)
    start = noisy_or(detector(torch.from_numpy(regions)))[0].exp().mean().item()
    assert start == pytest.approx(labels.mean(), abs=0.01)
    data = Labelled(StoredBags(regions), labels)
    fit(Detection(detector, data, data, settings), settings.training, 1, torch.device("cpu"))
    assert (
        detector(torch.from_numpy(regions))[shown, :, 0].argmax(1).tolist() == where[shown].tolist()
    )


def test_the_threshold_is_on_precision_as_worked_by_hand():
    # Of five captions, 2, 0, 1, 0 and 0 use the word.
    # True positives so far: 1.6, 1.6, 2.4, 2.4, 2.4. False: 0, 1, 1.2, 2.2, 3.2.
    scores = np.array([[0.09], [0.07], [0.05], [0.03], [0.01]], np.float32)
    curves = calibrate(scores, np.array([[2], [0], [1], [0], [0]]), np.full(5, 5))
    assert curves[0, 1, ::-1] == pytest.approx([1, 2.4 / 3.6, 2.4 / 3.6, 2.4 / 4.6, 2.4 / 5.6])
    assert detected_words(scores, curves, ["the"], 0.5).ravel().tolist() == [True] * 4 + [False]


def test_an_image_with_no_detection_gets_its_three_best_content_words():
    curves = np.tile(np.array([[0, 1], [0, 0.4]], np.float32), (5, 1, 1))
    found = detected_words(
        np.array([[0.9, 0.2, 0.1, 0.4, 0.3]]), curves, ["a", "b", "c", "d", "e"], 0.5
    )
    assert found.tolist() == [[False, True, False, True, True]]


def test_average_precision_by_hand():
    scores, used = np.array([[0.9], [0.7], [0.5], [0.3]]), np.array([[1], [0], [3], [0]])
    table = average_precision({"detector": scores}, used, np.full(4, 5), ["dog"]).set_index("model")
    assert table["ap"].to_dict() == pytest.approx({"chance": 50, "detector": 100 * (1 + 2 / 3) / 2})
