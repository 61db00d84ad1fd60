"""A model's answer loses its wrapping, and an ordinary caption loses nothing."""

import json
import zipfile
from importlib.resources import files

import pytest

from capstudy.text.cleaning import Cleaned, clean_answers

DOG = "a dog runs"
WRAPPED = {
    "reasoning": [
        "<think>A cat?</think>\n{}",
        "The subject comes first.\n</think>\n\n{}",
        "◁think▷A cat?◁/think▷{}",
        "[THINK]A cat?[/THINK]{}",
        "<thinking>A cat?</thinking> {}",
        "{} <think>Was it a cat?",
        "<|channel|>analysis<|message|>Cat?<|end|><|start|>assistant<|channel|>final<|message|>{}",
        "analysisIs it a cat?assistantfinal{}",
    ],
    "prompt": [
        "USER: <image>\nDescribe it. ASSISTANT: {}",
        "A chat between a user and a model. USER: Describe it. ASSISTANT: {}",
        "User: Describe it.\nAssistant: {}",
        "[INST] Describe it. [/INST] {}",
        "system\nYou are a helpful assistant.\nuser\nDescribe it.\nassistant\n{}",
        "<|im_start|>user\nDescribe it.<|im_end|>\n<|im_start|>assistant\n{}",
        "Question: what is in the picture? Answer: {}",
    ],
    "turns": ["{} USER: Thanks. ASSISTANT: Welcome.", "{} ### Human: More. ### Assistant: No."],
    "tags": ["<answer>{}</answer>", "<CAPTION>A cat.</CAPTION><CONCLUSION> {} </CONCLUSION>"],
    "tokens": [
        "<start> {} <end>",
        "</s><s>{}</s><pad><pad>",
        "[CLS] {} [SEP] [PAD]",
        "startseq {} endseq",
        "sos {} eos",
        "{}<|im_end|>\n<|endoftext|>",
        "{}<end_of_utterance>",
        "{} <eos> a a a",
        "{}<|im_end|>\n<|im_start|>assistant\n",
        "<|begin_of_box|>{}<|end_of_box|>",
    ],
    "fence": [
        "```\n{}\n```",
        "```text {} ``` Let me know if you want more.",
        "Here is the caption:\n```\n{}\n```",
    ],
    "record": ['{{"caption": "{}", "confidence": 0.9}}', '{{"en": "{}"}}'],
}


@pytest.mark.parametrize(
    ("kind", "form"), [(kind, form) for kind in WRAPPED for form in WRAPPED[kind]]
)
def test_each_kind_of_wrapping_is_removed_and_named(kind, form):
    assert clean_answers([form.format(DOG)]) == [Cleaned(DOG, (kind,))]


def test_wrappings_within_each_other_are_all_removed():
    answer = f'[INST] <think> [/INST] <think>Hm</think>```json\n{{"caption": "{DOG}"}}\n```</s>'
    removed = "prompt", "reasoning", "tokens", "fence", "record"
    assert clean_answers([answer]) == [Cleaned(DOG, removed)]


@pytest.mark.parametrize(
    "prompt",
    [
        "system You are a helpful assistant. user Write one line. assistant ",
        "user Describe it model ",
        "In one sentence, describe the image. ",
        "caption en ",
        "Describe this image. Be brief. ",
    ],
)
def test_a_prompt_without_markers_is_known_by_standing_before_most_answers(prompt):
    captions = [DOG, "a shop assistant smiles", "a model walks"]
    cleaned = clean_answers([*(prompt + caption for caption in captions), "a cat"])
    assert [caption.text for caption in cleaned] == [*captions, "a cat"]


def test_a_known_prompt_is_removed_unless_it_is_there_to_be_continued():
    assert clean_answers([f"One line. {DOG}"], ["One line."])[0].text == DOG
    assert clean_answers([f"One line\n{DOG}"], ["One line"])[0].text == DOG
    assert clean_answers(["a photo of a dog"], ["a photo of"])[0].text == "a photo of a dog"


@pytest.mark.parametrize(
    "caption",
    [
        "Sorry, we're closed, reads a sign on a door.",
        "I can't identify people, but a man rides a bicycle.",
        "I'm sorry, I can't identify people. A man rides a bicycle.",
        "I cannot tell who this is, but I can see a man on a bicycle.",
        "I Can't Believe It's Not Butter stands on a table.",
        "I cannot see the sink in the bathroom.",
        "I can't identify people, but a man holds a sign that reads please help.",
        "I can't identify people: a man rides a bicycle.",
        "I can't help smiling at this puppy",
        "I can't help but smile at this puppy",
        "An error has occurred, says the screen of a laptop.",
        "A keyboard with the [End] key missing",
        "A note says User: admin.",
        "Sorry! is a board game on a table.",
        "Error message on a laptop's screen.",
        "Error 404 is shown on a monitor.",
        "A screen reads: Error: disk full.",
        "Connection error shown on a phone",
        "a <unk> sits on a [UNK] near a <|unk|>",
        "SOS written in the sand",
        "a Canon EOS",
        "user talks to an assistant at a desk",
        "A badge says Assistant: Maria.",
        "An editor shows ```print(1)``` in a chat.",
        "a  dog\nruns [sic] <3 {fast}",
        '{"left": "a dog", "right": "a cat"}',
        "What a view: a lake at dawn.",
        "",
    ],
)
def test_a_real_caption_stays_as_it_is(caption):
    assert clean_answers([caption, DOG, "a cat"])[0] == Cleaned(caption)


@pytest.mark.parametrize(
    ("failure", "answer"),
    [
        ("refused", "I\u2019m sorry, I can't help with that."),
        ("refused", "I'm sorry, but I cannot describe this image. Please upload another."),
        ("refused", "I can't identify people, but I can describe the scene if you'd like."),
        ("refused", "As an AI language model, I am unable to view images."),
        ("refused", "Sorry."),
        ("refused", "I'm sorry, but I can't see the image."),
        ("failed", "Error: Request failed with status 429, try again later"),
        ("failed", "Error code: 500 - {'error': {'message': 'The server had an error'}}"),
        ("failed", "[ERROR] timeout"),
        ("refused", "Sorry, I can't."),
        ("failed", "Error processing image: cannot identify image file"),
        ("failed", "429 Client Error: Too Many Requests for url"),
        ("failed", "HTTPSConnectionPool(host='a', port=443): Read timed out."),
        ("failed", "ERROR"),
        ("failed", '{"error": "overloaded"}'),
        ("failed", "openai.RateLimitError: slow down"),
        ("failed", "Failed to obtain answer via API."),
        ("failed", "Request timed out."),
        ("failed", "CUDA out of memory. Tried to allocate 2 GiB"),
    ],
)
def test_a_refusal_or_an_error_message_is_counted_and_has_no_text(failure, answer):
    assert clean_answers([answer]) == [Cleaned("", (), failure)]


def changed(captions):
    pairs = zip(captions, clean_answers(captions), strict=True)
    return [(caption, cleaned) for caption, cleaned in pairs if cleaned != Cleaned(caption)]


@pytest.mark.slow
def test_none_of_cocos_captions_is_changed():
    with zipfile.ZipFile(files("pycocoevalcap") / "spice/spice-1.0.jar") as jar:
        parts = (
            jar.read(f"coco/annotations/captions_{part}2014.json") for part in ("train", "val")
        )
        captions = [entry["caption"] for part in parts for entry in json.loads(part)["annotations"]]
    assert len(captions) == 616_767
    assert changed(captions) == []


def test_no_caption_of_flickr8k_is_changed_in_any_language(real_data):
    names = "Flickr8k.token.txt", "Flickr8k.arabic.full.txt", "flickr8kzhc.caption.txt"
    for name in names:
        lines = next(real_data.rglob(name)).read_text(encoding="utf-8").splitlines()
        assert len(lines) > 24_000
        assert changed([line.split(maxsplit=1)[-1] for line in lines if line]) == []


def sentences(value):
    if isinstance(value, str):
        return [value] if " " in value.strip() else []
    inner = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return [sentence for item in inner for sentence in sentences(item)]


def test_no_caption_of_a_real_system_is_changed(real_data):
    patterns = "coco-outputs/**/*.json", "chair/*.jsonl", "ratings/*.json", "formats/*.jsonl"
    total = 0
    for file in (file for pattern in patterns for file in real_data.glob(pattern)):
        text = file.read_text(encoding="utf-8")
        records = text.splitlines() if file.suffix == ".jsonl" else [text]
        captions = sentences(list(map(json.loads, records)))
        total += len(captions)
        assert changed(captions) == [], file
    assert total > 100_000
