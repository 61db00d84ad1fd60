"""Random models of the real architectures, small enough to be made in a moment."""

import io
import string

import sentencepiece
import torch
import transformers
from tokenizers.pre_tokenizers import ByteLevel

WORDS = "a an the dog cat man bus red blue circle square runs sits on in and of photo depicts"
SIZES = {
    "hidden_size": 16,
    "intermediate_size": 32,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
}
VISION = {**SIZES, "image_size": 32, "patch_size": 16}


def save_models(folder):
    """Each role's model in a folder of its own, as the option `models` takes them."""
    makers = {"siglip": _siglip, "clip": _clip, "bertscore": _roberta, "sentence": _bert}
    for role, make in makers.items():
        (folder / role).mkdir(parents=True)
        torch.manual_seed(0)
        for part in make(folder / role):
            part.save_pretrained(folder / role)
    return {role: str(folder / role) + ":1" * (role == "bertscore") for role in makers}


def _numbered(tokens):
    return {token: number for number, token in enumerate(dict.fromkeys(tokens))}


def _siglip(folder):
    pieces = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter([WORDS, string.ascii_lowercase]),
        model_writer=pieces,
        model_type="char",
        minloglevel=2,
    )
    (folder / "spiece.model").write_bytes(pieces.getvalue())
    tokenizer = transformers.SiglipTokenizer(
        str(folder / "spiece.model"), model_input_names=["input_ids"]
    )
    text = {**SIZES, "vocab_size": len(tokenizer), "bos_token_id": 1, "eos_token_id": 2}
    config = transformers.SiglipConfig(text_config=text, vision_config=VISION)
    processor = transformers.SiglipImageProcessor(size={"height": 32, "width": 32})
    return tokenizer, transformers.SiglipModel(config), processor


def _clip(folder):
    letters = sorted(ByteLevel.alphabet())
    vocabulary = _numbered(
        [*letters, *(f"{letter}</w>" for letter in letters), "<|startoftext|>", "<|endoftext|>"]
    )
    tokenizer = transformers.CLIPTokenizer(vocab=vocabulary, merges=[], model_max_length=77)
    ends = {f"{end}_token_id": getattr(tokenizer, f"{end}_token_id") for end in ("bos", "eos")}
    text = {**SIZES, **ends, "vocab_size": len(vocabulary)}
    config = transformers.CLIPConfig(text_config=text, vision_config=VISION, projection_dim=4)
    processor = transformers.CLIPImageProcessor(size={"shortest_edge": 32}, crop_size=32)
    model = transformers.CLIPModel(config)
    # In a random model all images are alike. These weights give cosines of both signs.
    model.vision_model.embeddings.class_embedding.data.zero_()
    model.vision_model.embeddings.position_embedding.weight.data.zero_()
    return tokenizer, model, processor


def _roberta(folder):
    vocabulary = _numbered(
        ["<s>", "<pad>", "</s>", "<unk>", "<mask>", *sorted(ByteLevel.alphabet())]
    )
    tokenizer = transformers.RobertaTokenizer(vocab=vocabulary, merges=[], model_max_length=80)
    config = transformers.RobertaConfig(
        **SIZES, vocab_size=len(vocabulary), max_position_embeddings=82
    )
    return tokenizer, transformers.RobertaModel(config)


def _bert(folder):
    vocabulary = _numbered(["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *WORDS.split()])
    config = transformers.BertConfig(**SIZES, vocab_size=len(vocabulary))
    return transformers.BertTokenizer(vocab=vocabulary), transformers.BertModel(config)


CHAT = (
    "{% for part in messages[0].content %}{{ '<image>' if part.type == 'image' else part.text }} "
    "{% endfor %}depicts"
)


def save_captioner(folder, kind="llava", seed=0, more_words=()):
    """An image-to-text model: llava has a chat template, and the others have none."""
    torch.manual_seed(seed)
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *WORDS.split(), *more_words, "<image>"]
    words = list(dict.fromkeys(words))
    tokenizer = transformers.BertTokenizer(
        vocab=_numbered(words), model_input_names=["input_ids", "attention_mask"]
    )
    # Large weights make the answers depend on the image and on the prompt.
    vision = {**VISION, "initializer_range": 1.0}
    text = {**SIZES, "vocab_size": len(words), "initializer_range": 1.0}
    text |= {"pad_token_id": 0, "bos_token_id": 2, "eos_token_id": 3}
    images = transformers.CLIPImageProcessor(size={"shortest_edge": 32}, crop_size=32)
    if kind == "llava":
        tokenizer.add_special_tokens({"extra_special_tokens": ["<image>"]})
        config = transformers.LlavaConfig(
            vision_config=transformers.CLIPVisionConfig(**vision),
            text_config=transformers.LlamaConfig(**text),
            image_token_id=len(words) - 1,
        )
        options = {"patch_size": 16, "vision_feature_select_strategy": "default"}
        options |= {"num_additional_image_tokens": 1, "chat_template": CHAT}
        parts = [transformers.LlavaProcessor(images, tokenizer, **options)]
    elif kind == "blip":
        text |= {"sep_token_id": 3}
        config = transformers.BlipConfig(text_config=text, vision_config=vision)
        parts = [transformers.BlipProcessor(images, tokenizer)]
    elif kind == "git":
        config = transformers.GitConfig(vision_config=vision, **text)
        parts = [transformers.GitProcessor(images, tokenizer)]
    elif kind == "instructblip":
        config = transformers.InstructBlipConfig(
            vision_config=vision,
            qformer_config={**text, "encoder_hidden_size": 16},
            text_config={**text, "model_type": "llama"},
            num_query_tokens=2,
            image_token_index=len(words) - 1,
        )
        parts = [transformers.InstructBlipProcessor(images, tokenizer, tokenizer, 2)]
    elif kind in ("paligemma", "florence2"):
        tokenizer.add_special_tokens({"bos_token": "[CLS]", "eos_token": "[SEP]"})
        config, parts = (_paligemma if kind == "paligemma" else _florence)(tokenizer, images, text)
    else:
        config = transformers.VisionEncoderDecoderConfig.from_encoder_decoder_configs(
            transformers.ViTConfig(**vision), transformers.BertConfig(**text)
        )
        config.decoder_start_token_id, config.pad_token_id, config.eos_token_id = 2, 0, 3
        parts = [images, tokenizer]
    for part in [*parts, transformers.AutoModelForImageTextToText.from_config(config)]:
        part.save_pretrained(folder)
    return str(folder)


def _paligemma(tokenizer, images, text):
    images.image_seq_length = 4
    processor = transformers.PaliGemmaProcessor(images, tokenizer)
    config = transformers.PaliGemmaConfig(
        vision_config={**VISION, "model_type": "siglip_vision_model", "vision_use_head": False},
        text_config={**text, "model_type": "gemma", "vocab_size": len(tokenizer), "head_dim": 8}
        | {"num_key_value_heads": 2},
        image_token_index=processor.image_token_id,
        projection_dim=16,
    )
    return config, [processor]


def _florence(tokenizer, images, text):
    tokenizer = transformers.BertTokenizer(
        vocab=tokenizer.get_vocab(),
        bos_token="[CLS]",
        eos_token="[SEP]",
        model_input_names=["input_ids", "attention_mask"],
        extra_special_tokens={"image_token": "<image>"},
    )
    images.image_seq_length = 2
    sizes = {"embed_dim": [8] * 4, "depths": [1] * 4, "num_heads": [2] * 4, "num_groups": [2] * 4}
    layers = {
        f"{side}_{size}": 2
        for side in ("encoder", "decoder")
        for size in ("layers", "attention_heads")
    }
    config = transformers.Florence2Config(
        vision_config={**sizes, "projection_dim": 16},
        text_config={
            "model_type": "bart",
            "d_model": 16,
            "vocab_size": text["vocab_size"],
            **layers,
        },
        image_token_id=tokenizer.image_token_id,
    )
    return config, [transformers.Florence2Processor(images, tokenizer)]
