"""Models with only .bin weights, on a hub of the test's own."""

import hashlib
import io
import json
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
import timm
import torch
import transformers

FIRST, SECOND = "1" * 40, "2" * 40
SOUND = {
    "tiny/vit": "huggingface",
    "hf-hub:tiny/resnet": "timm",
    "test_resnet.r160_in1k": "timm",
}
TOKENIZERS = {"tiny/bert": "tokenizer", "wordless/bert": "tokenizer"}
MALICIOUS = {"evil/vit": "huggingface", "hf-hub:evil/resnet": "timm"}
# The hub's libraries read their address and cache as they are imported, so loads run in a child.
LOAD = """
import json, sys

def only_loopback(event, arguments):
    if event == "socket.getaddrinfo" and arguments[0] != "127.0.0.1":
        __import__("os")._exit(99)

sys.addaudithook(only_loopback)
import transformers
from huggingface_hub import hf_hub_download
from capstudy.errors import InputError
from capstudy.features.backbones.loading import load_backbone
from capstudy.features.settings import BackboneSettings
from capstudy.hub import from_hub

def load(name, source, revision):
    try:
        if source == "tokenizer":
            from_hub(transformers.AutoConfig, name)
            return from_hub(transformers.AutoTokenizer, name).tokenize("a dog")
        backbone = load_backbone(BackboneSettings(source=source, name=name), revision)
    except (InputError, OSError) as error:
        return str(error)
    return backbone.revision, next(backbone.parameters()).mean().item()

models, revisions, refreshed = json.loads(sys.argv[1])
for repository in refreshed:
    hf_hub_download(repository, "config.json")
print(json.dumps([{name: load(name, models[name], commit) for name in models}
                  for commit in revisions]))
"""


class Touch:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


def pickled(value):
    buffer = io.BytesIO()
    torch.save(value, buffer)
    return buffer.getvalue()


def repositories(value, trap):
    """Every weight of the sound models equals `value`."""

    def weights(model):
        return pickled({key: tensor.fill_(value) for key, tensor in model.state_dict().items()})

    config = transformers.ViTConfig(
        hidden_size=8, num_hidden_layers=1, num_attention_heads=2, intermediate_size=8
    )
    vit = {
        "config.json": config.to_json_string().encode(),
        "preprocessor_config.json": transformers.ViTImageProcessor().to_json_string().encode(),
        "pytorch_model.bin": weights(transformers.ViTModel(config)),
    }
    network = timm.create_model("test_resnet")
    # A named file takes a path through timm that some releases unpickle without restriction.
    settings = {**network.pretrained_cfg, "hf_hub_filename": "pytorch_model.bin"}
    described = {"architecture": "test_resnet", "pretrained_cfg": settings}
    resnet = {"config.json": json.dumps(described).encode(), "pytorch_model.bin": weights(network)}
    evil = {"pytorch_model.bin": pickled({"weight": Touch(trap)})}
    bert = {"config.json": transformers.BertConfig().to_json_string().encode()}
    return {
        "tiny/bert": bert | {"vocab.txt": b"[PAD]\n[UNK]\n[CLS]\n[SEP]\n[MASK]\na\ndog\n"},
        "wordless/bert": bert,
        "tiny/vit": vit,
        "tiny/resnet": resnet,
        "timm/test_resnet.r160_in1k": resnet,
        "evil/vit": vit | evil,
        "evil/resnet": resnet | evil,
    }


class Hub(BaseHTTPRequestHandler):
    def do_GET(self):
        self.wfile.write(self.do_HEAD())

    def do_HEAD(self):
        hub, parts = self.server, self.path.partition("?")[0].split("/")[1:]
        commit = next((part for part in parts if part in hub.commits), hub.main)
        if parts[0] == "api":
            answer = [] if "tree" in parts else {"id": "/".join(parts[2:4]), "sha": commit}
            body = json.dumps(answer).encode()
        else:
            body = hub.commits[commit]["/".join(parts[:2])].get(parts[-1])
        self.send_response(200 if body else 404)
        if not body:
            self.send_header("X-Error-Code", "EntryNotFound")
        self.send_header("X-Repo-Commit", commit)
        self.send_header("ETag", hashlib.sha256(body or b"").hexdigest())
        self.send_header("Content-Length", str(len(body or b"")))
        self.end_headers()
        return body or b""

    def log_message(self, *arguments):
        pass


@pytest.fixture(scope="module")
def loads(tmp_path_factory):
    """A fetch; a load with no hub; and loads after the hub and the cache have both moved on."""
    folder = tmp_path_factory.mktemp("hub")
    hub = ThreadingHTTPServer(("127.0.0.1", 0), Hub)
    hub.commits = {
        commit: repositories(int(commit[0]), folder / "trap") for commit in (FIRST, SECOND)
    }
    environment = {key: value for key, value in os.environ.items() if not key.startswith("HF_")} | {
        "HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}",
        "HF_HOME": str(folder),
        "HF_HUB_DISABLE_TELEMETRY": "1",
        "no_proxy": "127.0.0.1",
        "TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD": "1",
    }

    def load(models, revisions=(None,), refreshed=(), **variables):
        command = [sys.executable, "-c", LOAD, json.dumps([models, revisions, refreshed])]
        child = subprocess.run(command, env=environment | variables, capture_output=True, text=True)
        assert not child.returncode, child.stderr
        return json.loads(child.stdout.splitlines()[-1])

    threading.Thread(target=hub.serve_forever, daemon=True).start()
    with hub:
        hub.main = FIRST
        (fetched,) = load(SOUND | MALICIOUS | TOKENIZERS)
        (offline,) = load(SOUND | TOKENIZERS, HF_HUB_OFFLINE="1")
        hub.main = SECOND
        pinned, newest = load(SOUND, [FIRST, None], list(hub.commits[SECOND]))
        hub.shutdown()
    return {"fetched": fetched, "offline": offline, "pinned": pinned, "newest": newest}, folder


@pytest.mark.parametrize("name", SOUND)
def test_bin_weights_are_fetched_and_then_found_offline(loads, name):
    assert loads[0]["fetched"][name] == loads[0]["offline"][name] == [FIRST, 1]


@pytest.mark.parametrize("name", SOUND)
def test_a_recorded_revision_outlasts_a_newer_one_in_the_cache(loads, name):
    assert loads[0]["pinned"][name] == [FIRST, 1]
    assert loads[0]["newest"][name] == [SECOND, 2]


@pytest.mark.parametrize("name", MALICIOUS)
def test_a_pickle_that_would_run_code_is_refused(loads, name):
    assert not (loads[1] / "trap").exists()
    assert "a pickle that holds more than tensors" in loads[0]["fetched"][name]


@pytest.mark.parametrize("when", ["fetched", "offline"])
def test_a_tokenizer_is_never_loaded_without_its_vocabulary(loads, when):
    assert loads[0][when]["tiny/bert"] == ["a", "dog"]
    assert "vocabulary is missing" in loads[0][when]["wordless/bert"]
