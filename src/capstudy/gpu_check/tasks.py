"""The COCO studies' models, untrained and with stand-in data. Equal calls give equal models."""

import numpy as np
import torch

from capstudy.features.detector.bags import Bags, ImageBags, StoredBags
from capstudy.features.detector.train import Detection, Labelled, frozen_detector, tunable_detector
from capstudy.gpu_check.stand_ins import StandIns
from capstudy.metrics.embeddings.networks import Network
from capstudy.metrics.models import Model
from capstudy.systems.neural.train import Likelihood
from capstudy.systems.reranked.dmsm.model import Dmsm, ModelConfig
from capstudy.systems.reranked.dmsm.train import Matching, Pairs
from capstudy.systems.reranked.dmsm.trigrams import all_trigrams


def likelihood(
    study: str, name: str, stand_ins: StandIns, images: int, device: torch.device
) -> Likelihood:
    config, corpus = stand_ins.captioner(study, name, images, device)
    torch.manual_seed(0)
    model = config.build()
    model.adapt(corpus.arrays, corpus.encoded)
    return Likelihood(model, corpus, corpus, config.network.label_smoothing)


def detection(study: str, stand_ins: StandIns, images: int, device: torch.device) -> Detection:
    study_settings = stand_ins.study(study)
    settings, words = study_settings.detector, stand_ins.words[: study_settings.detector.words]
    labels = np.random.default_rng(0).random((images, len(words))) < 0.1
    if settings.mode == "frozen":
        regions = stand_ins.features(study, "regions", images)
        model = frozen_detector(words, regions, labels, settings)
        bags: Bags = StoredBags(regions).kept_on(device)
    else:
        model = tunable_detector(
            words, stand_ins.backbone(study_settings.detector_backbone), labels, settings
        )
        assert model.backbone is not None
        bags = ImageBags(stand_ins.photographs(images), model.backbone, settings.image_size)
    return Detection(model, Labelled(bags, labels), Labelled(bags, labels), settings)


def matching(study: str, stand_ins: StandIns, images: int, device: torch.device) -> Matching:
    study_settings = stand_ins.study(study)
    pairs = Pairs(
        stand_ins.captions(images), stand_ins.features(study, study_settings.image_vector, images)
    )
    trigrams, size = all_trigrams(stand_ins.words), pairs.vectors.shape[1]
    torch.manual_seed(0)
    model = Dmsm(ModelConfig(settings=study_settings.dmsm, image_size=size, trigrams=trigrams))
    model.standardise.measure(pairs.vectors)
    return Matching(model, pairs, pairs, device)


def metric_network(stand_ins: StandIns, device: torch.device) -> Network:
    return Network(Model("siglip", str(stand_ins.siglip())), device.type)
