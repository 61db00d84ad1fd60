import shutil

import numpy as np
import pytest
import torch
import transformers
from graph import Workspace
from huggingface_hub import constants

from capstudy.errors import InputError
from capstudy.features.backbones.loading import load_backbone
from capstudy.features.detector.train import dense_shape, tunable_detector
from capstudy.features.settings import BackboneSettings, DetectorSettings
from capstudy.store.fingerprint import file_digest, fingerprint
from capstudy.study.extractions import _key

TINY = {"hidden_size": 8, "num_attention_heads": 2, "intermediate_size": 8, "num_hidden_layers": 1}
SIZE = {"image_size": 64, "patch_size": 16}


def saved(kind, folder, **changes):
    vision = TINY | SIZE | changes
    towers = (
        {"vision_config": vision, "text_config": TINY} if kind in ("clip", "siglip") else vision
    )
    model = transformers.AutoModel.from_config(transformers.AutoConfig.for_model(kind, **towers))
    model.save_pretrained(folder)
    transformers.ViTImageProcessor(size={"height": 64, "width": 64}).save_pretrained(folder)
    return model.eval(), BackboneSettings(source="huggingface", name=kind, folder=str(folder))


@torch.no_grad()
@pytest.mark.parametrize("weights", ["pretrained", "random"])
def test_vit_mae_keeps_every_patch_in_its_place(tmp_path, weights):
    """Without attention, a change to one patch can show only in that patch's region."""
    settings = saved("vit_mae", tmp_path, num_hidden_layers=0)[1]
    backbone = load_backbone(settings.model_copy(update={"weights": weights}))
    pixels = torch.rand(1, 3, 64, 64).repeat(2, 1, 1, 1)
    pixels[1, :, 16:32, 48:] = 0
    plain, changed = backbone(pixels)[1]
    assert plain.shape == (8, 4, 4)
    assert ((plain - changed).abs().amax(0) > 1e-4).nonzero().tolist() == [[1, 3]]


def has_its_released_key(backbone, files=()):
    settings = {"source": backbone.source, "name": backbone.name, "weights": backbone.weights}
    return _key(backbone, "").endswith(fingerprint(settings, list(map(file_digest, files)), 1))


@pytest.fixture
def publish(tmp_path, monkeypatch):
    """Copy a model's folder into an empty hub cache, as a download would."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))

    def publish(folder, name):
        repository = tmp_path / "hub" / f"models--{name.replace('/', '--')}"
        shutil.copytree(folder, repository / "snapshots" / ("1" * 40))
        (repository / "refs").mkdir()
        (repository / "refs" / "main").write_text("1" * 40)

    return publish


@pytest.mark.parametrize("kind", ["vit", "vit_mae"])
def test_the_config_decides_whose_key_changes(tmp_path, publish, kind):
    local = saved(kind, tmp_path / "model")[1]
    assert has_its_released_key(local, sorted((tmp_path / "model").iterdir())) == (kind == "vit")
    for name in ("someone/encoder", "someone/vit-mae-finetuned"):
        publish(local.folder, name)
        assert has_its_released_key(BackboneSettings(source="huggingface", name=name)) == (
            kind == "vit"
        )


@pytest.mark.parametrize(
    ("source", "name", "kept"),
    [
        ("huggingface", "facebook/vit-mae-base", False),
        ("huggingface", "facebook/dinov2-small", True),
        ("timm", "vit_base_patch16_224.mae", True),
    ],
)
def test_the_name_decides_until_the_config_is_fetched(publish, source, name, kept):
    assert has_its_released_key(BackboneSettings(source=source, name=name)) == kept


def test_a_vit_mae_that_its_name_hides_is_not_stored_under_the_old_key(
    tmp_path, publish, monkeypatch
):
    model, local = saved("vit_mae", tmp_path / "model")

    def download(name, **options):
        publish(local.folder, name)
        return model.config

    monkeypatch.setattr(transformers.AutoConfig, "from_pretrained", download)
    with pytest.raises(InputError, match="run the same command again"):
        load_backbone(BackboneSettings(source="huggingface", name="someone/encoder"))


@pytest.mark.parametrize("kind", ["vit", "vit_mae", "deit", "clip", "siglip", "dinov2"])
def test_a_hugging_face_vit_is_tuned_at_565_pixels(tmp_path, kind):
    settings = saved(kind, tmp_path)[1]
    detector = tunable_detector(["a"], settings, np.ones((2, 1), bool), DetectorSettings())
    assert detector(torch.rand(1, 3, 565, 565)).shape == (1, 35 * 35, 1)


@torch.no_grad()
@pytest.mark.parametrize("kind", ["vit", "deit", "clip", "siglip", "dinov2"])
def test_at_its_own_size_a_vit_gives_exactly_the_librarys_patches(tmp_path, kind):
    model, settings = saved(kind, tmp_path)
    backbone, pixels = load_backbone(settings), torch.rand(2, 3, 64, 64)
    patches = getattr(model, "vision_model", model)(pixels).last_hidden_state[:, -16:]
    for regions in (backbone(pixels)[1], backbone.dense(pixels)):
        assert torch.equal(regions.flatten(2).transpose(1, 2), patches)


@pytest.mark.parametrize(
    ("source", "name", "size"), [("timm", "test_vit", 160), ("torchvision", "vit_b_32", 224)]
)
def test_a_fixed_size_is_refused_with_the_size_that_works(source, name, size):
    backbone = load_backbone(BackboneSettings(source=source, name=name, weights="random"))
    with pytest.raises(InputError, match=f"cannot take 565 pixels .* its own size, {size},"):
        dense_shape(backbone, name, 565)
    assert dense_shape(backbone, name, size)[1] > 1


def test_the_refusal_comes_from_the_job_that_fetches_weights(tmp_path):
    study = Workspace(tmp_path)
    backbone = {"source": "timm", "name": "test_vit", "weights": "random"}
    study.write_study(
        {
            "extends": "demo",
            "data": {"scenes": {"train": 8, "val": 4, "test": 4}},
            "detector": {"mode": "fine-tuned", "backbone": backbone, "image_size": 565},
        }
    )
    finished = study.snakemake("--until", "fetch_weights", check=False)
    assert finished.returncode
    assert "test_vit cannot take 565 pixels" in finished.stdout
