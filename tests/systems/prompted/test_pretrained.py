"""The system `pretrained`, with tiny random models, against transformers on single images."""

import json
import re
import shutil
from pathlib import Path
from types import SimpleNamespace

import httpx
import huggingface_hub
import psutil
import pytest
import torch
import transformers
from huggingface_hub.errors import GatedRepoError
from PIL import Image
from safetensors.torch import load_file, save_file
from tiny_models import save_captioner

from capstudy.asking.answers import Question
from capstudy.asking.local.generation import Generator
from capstudy.asking.local.loading import check_model
from capstudy.errors import InputError
from capstudy.hub import HubModel
from capstudy.training import precision
from capstudy.training.device import full_float32

CPU, SHORT = torch.device("cpu"), {"max_new_tokens": 8}


@pytest.fixture
def llava(tmp_path):
    return save_captioner(tmp_path / "llava")


@pytest.fixture
def pretrained(variant):
    return lambda model, **settings: variant(
        system="pretrained", model=model, **{"generation": SHORT, "dtype": "float32", **settings}
    )


def one_by_one(folder, questions, inputs_of, repeated):
    """Each answer's text, and whether it reached its end token."""
    model = transformers.AutoModelForImageTextToText.from_pretrained(folder).eval()
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    for question in questions:
        inputs = inputs_of(Image.open(question.path), question.prompt)
        new = model.generate(**inputs, **SHORT, do_sample=False)[0, repeated(inputs) :]
        yield tokenizer.decode(new, skip_special_tokens=True), "" if 3 in new else "cut off"


def test_a_padded_batch_answers_as_each_image_alone(pretrained, llava, images):
    processor = transformers.AutoProcessor.from_pretrained(llava)
    prompts = ["a dog", "the red bus runs on a blue square", "cat"]
    questions = [Question(file, file.stem, prompt) for file in images.files for prompt in prompts]
    expected = list(
        one_by_one(
            llava,
            questions,
            lambda image, text: processor(image, f"<image> {text} depicts", return_tensors="pt"),
            lambda inputs: inputs["input_ids"].shape[1],
        )
    )
    assert {fault for _, fault in expected} == {"", "cut off"}
    assert len(set(expected)) > len(prompts)
    found = dict(Generator(pretrained(llava, batch_size=7).model, "cpu").answer(questions))
    assert [found[question][:2] for question in questions] == expected


@pytest.mark.gpu
@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
def test_a_gpu_answers_as_the_cpu_does(pretrained, llava, images):
    questions = [Question(file, file.stem, "a dog") for file in images.files]
    exact, auto = pretrained(llava), pretrained(llava, dtype="auto")
    with full_float32():
        cpu, gpu = (
            dict(Generator(exact.model, device).answer(questions)) for device in ("cpu", "cuda")
        )
    assert gpu == cpu
    assert dict(Generator(auto.model, "cuda").answer(questions)).keys() == cpu.keys()


@pytest.mark.parametrize(
    ("kind", "prompt"), [("blip", ""), ("blip", "a photo of"), ("vit-bert", "")]
)
def test_a_model_without_a_chat_template_gives_what_it_adds(
    pretrained, tmp_path, images, kind, prompt
):
    folder = save_captioner(tmp_path / kind, kind)
    loader = transformers.AutoProcessor if prompt else transformers.AutoImageProcessor
    processor, text = loader.from_pretrained(folder), {"text": prompt} if prompt else {}
    expected = one_by_one(
        folder,
        [Question(file, "", prompt) for file in images.files],
        lambda image, _: processor(images=image, **text, return_tensors="pt"),
        lambda _: 1 + len(prompt.split()),
    )
    captions = pretrained(folder, **({"prompt": prompt} if prompt else {})).caption(images, "cpu")
    assert captions == [" ".join(caption.replace("<image>", "").split()) for caption, _ in expected]
    assert any(captions)


def test_a_prompt_cannot_write_the_models_control_tokens(pretrained, llava, images):
    plain = pretrained(llava, prompt="a of a dog").caption(images, "cpu")
    assert pretrained(llava, prompt="a <image> of a [SEP] dog").caption(images, "cpu") == plain


def test_a_stopped_job_goes_on_from_its_last_batch(pretrained, llava, images, monkeypatch):
    system, generate, batches = pretrained(llava, batch_size=3), Generator._generate, []

    def stopping(self, inputs):
        batches.append(len(inputs["input_ids"]))
        if len(batches) == 2:
            raise KeyboardInterrupt
        return generate(self, inputs)

    monkeypatch.setattr(Generator, "_generate", stopping)
    with pytest.raises(KeyboardInterrupt):
        system.caption(images, "cpu")
    resumed = system.caption(images, "cpu")
    assert batches == [3, 3, 3, 2]
    shutil.rmtree("results/_answers")
    assert system.caption(images, "cpu") == resumed


def test_the_key_follows_the_weights_and_the_prompt_but_not_the_folder(pretrained, llava, images):
    first = pretrained(llava)
    moved = shutil.copytree(llava, f"{llava}-moved")
    assert pretrained(moved, batch_size=1).search_settings() == first.search_settings()
    assert pretrained(llava, prompt="a dog").search_settings() != first.search_settings()
    save_captioner(llava, seed=1)
    assert pretrained(llava).search_settings() != first.search_settings()
    with pytest.raises(InputError, match="has changed or gone"):
        first.caption(images, "cpu")


def test_a_hub_model_is_pinned_to_a_commit_which_the_study_keeps(tmp_path, monkeypatch):
    repository, commits = tmp_path / "models--lab--tiny", {"main": "a" * 40, "v1": "b" * 40}
    (repository / "refs").mkdir(parents=True)
    for name, commit in commits.items():
        (repository / "refs" / name).write_text(commit)
        (repository / "snapshots" / commit).mkdir(parents=True)
        (repository / "snapshots" / commit / "config.json").write_text("{}")
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path))
    assert HubModel("lab/tiny").pin() == commits["main"]
    assert HubModel("lab/tiny", "v1").pin() == commits["v1"]
    assert HubModel("lab/tiny").pin(earlier="c" * 40) == "c" * 40


@pytest.mark.parametrize(
    ("gated", "remedy"), [(True, "is gated. Accept its terms"), (False, "Check its name")]
)
def test_a_gated_or_missing_model_is_refused_at_planning(pretrained, monkeypatch, gated, remedy):
    def hub(*arguments, **options):
        response = httpx.Response(401, request=httpx.Request("GET", "http://localhost"))
        raise GatedRepoError("401", response=response) if gated else FileNotFoundError("404")

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", hub)
    with pytest.raises(InputError, match=remedy):
        pretrained("lab/not-ours")
    with pytest.raises(InputError, match="no model folder"):
        pretrained("./nowhere")


def test_the_check_measures_the_weights_and_refuses_too_many(pretrained, llava, monkeypatch):
    size = sum(tensor.nbytes for tensor in load_file(f"{llava}/model.safetensors").values())
    assert check_model(pretrained(llava).model, CPU) == pytest.approx(size / 1e6)
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(total=size))
    with pytest.raises(InputError, match=r"needs about .* Choose a smaller model"):
        check_model(pretrained(llava).model, CPU)
    assert check_model(pretrained(llava, dtype="bfloat16").model, CPU) == pytest.approx(size / 2e6)


@pytest.mark.parametrize(("has_it", "dtype"), [(True, torch.bfloat16), (False, torch.float32)])
def test_by_default_a_model_keeps_the_precision_of_the_first_hardware_that_it_ran_on(
    pretrained, llava, images, monkeypatch, has_it, dtype
):
    monkeypatch.setattr(precision, "has_bfloat16", lambda device: has_it)
    generator = Generator(pretrained(llava, dtype="auto").model, "cpu")
    question = Question(images.files[0], "first", "a dog")
    assert list(dict(generator.answer([question]))) == [question]
    assert generator.model.dtype == dtype
    monkeypatch.setattr(precision, "has_bfloat16", lambda device: not has_it)
    assert Generator(pretrained(llava, dtype="auto").model, "cpu").model.dtype == dtype


def test_the_check_refuses_what_would_fail_or_be_ignored_later(pretrained, llava, tiny_models):
    with pytest.raises(InputError, match="did you mean 'num_beams'"):
        check_model(pretrained(llava, generation={"num_beam": 3}).model, CPU)
    with pytest.raises(InputError, match="processor has no 'do_image_split'"):
        check_model(pretrained(llava, processor={"do_image_split": False}).model, CPU)
    with pytest.raises(InputError, match="must be an image-to-text model"):
        check_model(pretrained(tiny_models["sentence"]).model, CPU)


def test_missing_weights_are_not_filled_at_random(pretrained, llava, images):
    weights = load_file(file := f"{llava}/model.safetensors")
    save_file(
        {k: tensor for k, tensor in weights.items() if "projector" not in k}, file, {"format": "pt"}
    )
    with pytest.raises(InputError, match=r"lacks the weights .*projector"):
        pretrained(llava).caption(images, "cpu")


def test_a_models_own_code_runs_only_if_the_study_says_so(pretrained, llava, tmp_path, monkeypatch):
    monkeypatch.setattr(
        transformers.dynamic_module_utils, "HF_MODULES_CACHE", str(tmp_path / "code")
    )
    ran, config = tmp_path / "ran", Path(llava, "config.json")
    Path(llava, "own.py").write_text(
        f"import transformers\nopen({str(ran)!r}, 'w').close()\n"
        "class Config(transformers.LlavaConfig):\n    model_type = 'own'\n"
        "class Model(transformers.LlavaForConditionalGeneration):\n    config_class = Config\n"
    )
    classes = {"AutoConfig": "own.Config", "AutoModelForImageTextToText": "own.Model"}
    changed = json.loads(config.read_text()) | {"model_type": "own", "auto_map": classes}
    config.write_text(json.dumps(changed))
    with pytest.raises(InputError, match=r"variants\.mine\.trust_remote_code: true"):
        check_model(pretrained(llava).model, CPU)
    assert not ran.exists()
    assert check_model(pretrained(llava, trust_remote_code=True).model, CPU) > 0
    assert ran.exists()


def test_another_language_needs_a_prompt_of_its_own(resolved, llava):
    variants = {"mine": {"system": "pretrained", "model": llava}}
    with pytest.raises(InputError, match="give a prompt"):
        resolved(data={"name": "own", "language": "de"}, systems=["mine"], variants=variants)


def test_names_that_a_released_study_file_could_use_are_still_its_own(resolved):
    outside = [{"name": "smolvlm", "results": "theirs.json", "trained_on": "train"}]
    systems = resolved(
        systems=["transformer", "d-me+siglip"],
        variants={"transformer": {"system": "lstm"}},
        rerank={"scorers": ["siglip"]},
        outside=outside,
    )
    assert systems["transformer"].base == "lstm"
    assert not any(part.hub_model for system in systems.values() for part in system.with_parts())
    assert not systems["d-me+siglip"].costly


def test_options_reach_the_chat_template(pretrained, llava, images):
    template = Path(llava, "chat_template.jinja")
    template.write_text(template.read_text() + "{{ ' a red bus' if enable_thinking is false }}")
    plain = pretrained(llava).caption(images, "cpu")
    assert (
        pretrained(llava, chat_template={"enable_thinking": False}).caption(images, "cpu") != plain
    )
    with pytest.raises(InputError, match="template has no 'thinking_budget'"):
        check_model(pretrained(llava, chat_template={"thinking_budget": 0}).model, CPU)


@pytest.mark.parametrize(
    ("kind", "prompt", "given"),
    [
        ("git", "a photo of", "[CLS] a photo of"),
        ("instructblip", None, "Describe this image in one short sentence."),
        ("paligemma", None, "caption en"),
        ("florence2", None, "What does the image describe?"),
    ],
)
def test_a_model_that_needs_a_task_or_an_open_prompt_gets_it(
    pretrained, tmp_path, images, kind, prompt, given
):
    folder = save_captioner(
        tmp_path / kind,
        kind,
        more_words=re.findall(r"\b[a-z]+|[.?]", given.lower())[kind == "git" :],
    )
    system = pretrained(folder, **({"prompt": prompt} if prompt else {}))
    generator = Generator(system.model, "cpu")
    ids = generator._inputs([Question(images.files[0], "", system.prompts[0])])["input_ids"][0]
    tokens = generator.tokenizer.convert_ids_to_tokens(ids)
    wanted = generator.tokenizer.tokenize(given)
    assert " ".join(wanted) in " ".join(tokens)
    assert kind != "git" or tokens == wanted
    assert len(system.caption(images, "cpu")) == len(images.files)
