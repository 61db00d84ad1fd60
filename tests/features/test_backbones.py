import numpy as np
import pytest
import timm
import torch
import torchvision
import transformers
from graph import Workspace
from PIL import Image
from safetensors.torch import save_file

from capstudy.errors import InputError
from capstudy.features import new_images
from capstudy.features.backbones.loading import load_backbone
from capstudy.features.extraction import extract
from capstudy.features.settings import BackboneSettings, FeatureSettings
from capstudy.store.paths import StudyPaths
from capstudy.store.records import write_record
from capstudy.study.files import load_study
from capstudy.study.stored import PLAN

PICTURE = Image.fromarray(np.random.default_rng(0).integers(0, 255, (90, 120, 3), np.uint8))


def backbone(source, name, **settings):
    return load_backbone(BackboneSettings(source=source, name=name, **settings)).requires_grad_(
        False
    )


@pytest.mark.parametrize(
    ("name", "layer", "size", "channels"),
    [
        ("vgg16", "classifier.4", 4096, 512),
        ("googlenet", "avgpool", 1024, 1024),
        ("resnet152", "avgpool", 2048, 2048),
    ],
)
def test_the_papers_layers(name, layer, size, channels):
    network, caught = backbone("torchvision", f"{name}.IMAGENET1K_V1", weights="random"), []
    network.model.get_submodule(layer).register_forward_hook(lambda *call: caught.append(call[2]))
    vectors, regions = network(network.preprocess(PICTURE)[None])
    assert (vectors.shape, regions.shape) == ((1, size), (1, channels, 7, 7))
    assert torch.equal(vectors, caught[0].flatten(1))


def test_vgg_slides_fc7_over_a_12_by_12_map():
    network = backbone("torchvision", "vgg16", weights="random")
    pixels = network.preprocess(PICTURE)[None]
    torch.testing.assert_close(
        network.dense(pixels).flatten(1), network(pixels)[0], atol=1e-4, rtol=1e-3
    )
    assert network.to("meta").dense(torch.zeros(1, 3, 565, 565, device="meta")).shape == (
        1,
        4096,
        12,
        12,
    )


@torch.no_grad()
def test_a_local_torchvision_folder(tmp_path):
    original = torchvision.models.resnet18().eval()
    save_file(original.state_dict(), tmp_path / "model.safetensors")
    network = backbone("torchvision", "resnet18", folder=str(tmp_path))
    pixels = network.preprocess(PICTURE)[None]
    torch.testing.assert_close(original.fc(network(pixels)[0]), original(pixels))


@torch.no_grad()
def test_a_local_timm_folder_brings_its_own_preprocessing(tmp_path):
    original = timm.create_model("test_resnet").eval()
    original.pretrained_cfg |= {"input_size": (3, 96, 96), "mean": (0.1, 0.2, 0.3)}
    timm.models.save_for_hf(original, tmp_path, safe_serialization=True)
    network = backbone("timm", "test_resnet", folder=str(tmp_path))
    pixels = network.preprocess(PICTURE)[None]
    assert (pixels.shape, tuple(network.mean)) == ((1, 3, 96, 96), (0.1, 0.2, 0.3))
    torch.testing.assert_close(original.fc(network(pixels)[0]), original(pixels))


@torch.no_grad()
def test_a_local_hugging_face_folder_gives_class_token_mean_and_pooled_regions(tmp_path):
    config = transformers.Dinov2Config(
        hidden_size=16, num_hidden_layers=1, num_attention_heads=2, image_size=56
    )
    original = transformers.Dinov2Model(config).eval()
    processor = transformers.BitImageProcessor(
        size={"shortest_edge": 64}, crop_size={"height": 56, "width": 56}
    )
    original.save_pretrained(tmp_path)
    processor.save_pretrained(tmp_path)
    PICTURE.save(tmp_path / "picture.png")
    network = backbone("huggingface", "mine", folder=str(tmp_path))
    vectors, regions = extract(network, [tmp_path / "picture.png"], 2, torch.device("cpu"))
    token, *patches = (
        original(**processor(PICTURE, return_tensors="pt")).last_hidden_state[0].numpy()
    )
    np.testing.assert_allclose(vectors[0], np.concatenate([token, np.mean(patches, 0)]), atol=0.05)
    np.testing.assert_allclose(
        regions[0, 1], np.mean([patches[n] for n in (2, 3, 6, 7)], 0), atol=0.05
    )


@pytest.mark.parametrize("source", ["timm", "torchvision"])
def test_an_unknown_network_says_how_to_point_at_a_copy(source):
    with pytest.raises(InputError, match=r"set backbone\.folder to a local copy"):
        backbone(source, "no_such_network")


@pytest.mark.parametrize(("mark", "revision"), [("1" * 40, "1" * 40), ("", None), (None, None)])
def test_new_images_get_the_revision_that_was_fetched(tmp_path, monkeypatch, mark, revision):
    if mark is not None:
        (tmp_path / "_features/key/checks").mkdir(parents=True)
        (tmp_path / "_features/key/checks/weights").write_text(mark)
    PICTURE.save(tmp_path / "a.png")
    asked, small = [], BackboneSettings(source="builtin", name="small")
    monkeypatch.setattr(
        new_images,
        "load_backbone",
        lambda *arguments: asked.append(arguments) or load_backbone(*arguments),
    )
    settings, paths = FeatureSettings(backbone=small), StudyPaths("mine", tmp_path)
    images = new_images.NewImages(settings, paths, {"a": tmp_path / "a.png"}, "cpu", {small: "key"})
    images.features("frozen")
    assert asked == [(small, revision)]


@pytest.mark.parametrize("role", ["siglip", "clip"])
def test_the_pooled_vector_is_the_embedding_that_is_compared_with_texts(tiny_models, role):
    folder, image = tiny_models[role], Image.radial_gradient("L").convert("RGB").resize((50, 40))
    settings = BackboneSettings(source="huggingface", name=role, folder=folder, vector="pooled")
    backbone = load_backbone(settings)
    inputs = transformers.AutoImageProcessor.from_pretrained(folder)(image, return_tensors="pt")
    expected = transformers.AutoModel.from_pretrained(folder).get_image_features(**inputs)
    torch.testing.assert_close(
        backbone(backbone.preprocess(image)[None])[0], expected.pooler_output
    )


def test_siglip_is_pooled_unless_the_study_has_run_with_the_mean(
    tiny_models, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    study = Workspace(tmp_path)
    backbone = {"source": "huggingface", "name": "mine", "folder": tiny_models["siglip"]}
    study.write_study({"extends": "demo", "backbone": backbone})
    assert load_study("tiny").backbone.vector == "pooled"
    released = {"extractions": {"frozen": {"backbone": backbone}}}
    write_record(study.results / "plan.json", released, PLAN)
    assert load_study("tiny").backbone.vector == "mean"
    study.change_study(backbone={"vector": "pooled"})
    assert load_study("tiny").backbone.vector == "pooled"
