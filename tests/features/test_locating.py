"""Finding a backbone's weights, in folders, caches and a hub on loopback."""

import threading
from functools import partial
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from huggingface_hub import constants
from safetensors import SafetensorError
from safetensors.numpy import save_file

from capstudy.errors import InputError
from capstudy.features.backbones.locating import locate_weights
from capstudy.features.settings import BackboneSettings


def weights(source, name, **others):
    return locate_weights(BackboneSettings(source=source, name=name, **others))


def test_a_local_folder_must_hold_whole_weights(tmp_path):
    local = partial(weights, "timm", "resnet18", folder=str(tmp_path))
    (tmp_path / "config.json").write_text("{}")
    with pytest.raises(InputError, match=r"no \*\.safetensors"):
        local()
    save_file({"weight": np.ones(100)}, file := tmp_path / "model.safetensors")
    assert local() == f"in {tmp_path}"
    file.write_bytes(file.read_bytes()[:-1])
    with pytest.raises(SafetensorError):
        local()


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """It answers only HEAD, for the paths in `files`."""
    files = set()

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            self.send_response(200 if self.path in files else 404)
            if self.path not in files:
                self.send_header("X-Error-Code", "EntryNotFound")
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        address = f"http://127.0.0.1:{server.server_port}"
        template = address + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
        threading.Thread(target=server.serve_forever).start()
        yield SimpleNamespace(address=address, files=files, cache=tmp_path / "hub")
        server.shutdown()


@pytest.mark.parametrize(
    ("source", "name", "repository"),
    [
        ("huggingface", "lab/net", "lab/net"),
        ("timm", "hf-hub:lab/net", "lab/net"),
        ("timm", "resnet18.a1_in1k", "timm/resnet18.a1_in1k"),
    ],
)
def test_weights_are_looked_for_in_the_cache_and_then_on_the_hub(hub, source, name, repository):
    hub.files.add(f"/{repository}/resolve/main/config.json")
    with pytest.raises(InputError, match=r"has no model\.safetensors"):
        weights(source, name)
    hub.files.add(f"/{repository}/resolve/main/model.safetensors")
    assert weights(source, name).startswith(f"to be fetched from {hub.address}/{repository}")
    assert not hub.cache.exists()

    hub.files.clear()
    cached = hub.cache / f"models--{repository.replace('/', '--')}"
    for file in ("refs/main", "snapshots/1a/config.json", "snapshots/1a/model.safetensors"):
        (cached / file).parent.mkdir(parents=True, exist_ok=True)
        (cached / file).write_text("1a")
    assert weights(source, name) == "in the cache"


def test_torchvisions_weights_are_looked_for_in_torchs_cache_first(hub, tmp_path, monkeypatch):
    from torchvision.models import VGG16_Weights

    monkeypatch.setenv("TORCH_HOME", str(tmp_path))
    monkeypatch.setattr(VGG16_Weights.IMAGENET1K_V1.value, "url", f"{hub.address}/vgg.pth")
    with pytest.raises(InputError, match="no weights 'V9', only IMAGENET1K_V1"):
        weights("torchvision", "vgg16.V9")
    with pytest.raises(InputError, match=r"vgg\.pth cannot be reached.*404"):
        weights("torchvision", "vgg16.IMAGENET1K_V1")
    hub.files.add("/vgg.pth")
    assert weights("torchvision", "vgg16.IMAGENET1K_V1").endswith(f"{hub.address}/vgg.pth")
    Path(tmp_path, "hub/checkpoints").mkdir(parents=True)
    Path(tmp_path, "hub/checkpoints/vgg.pth").touch()
    assert weights("torchvision", "vgg16") == "in the cache"
