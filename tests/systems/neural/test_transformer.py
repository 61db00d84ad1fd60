"""The Transformer against torch's own layers. Its steps are compared with its full pass."""

import pytest
import torch
from samples import small_inputs, small_model
from torch import nn

from capstudy.errors import InputError
from capstudy.settings import checked
from capstudy.systems.neural.decoder import previous_words, reorder
from capstudy.systems.neural.models import ModelConfig, load_captioner
from capstudy.systems.neural.settings import TransformerNetwork
from capstudy.text.vocabulary import END, FIRST_WORD

A, B, C = range(FIRST_WORD, FIRST_WORD + 3)
CAPTIONS = torch.tensor([[A, C, A, B, END], [B, B, A, C, END], [C, A, B, A, END]])


def copy_attention(ours, theirs):
    theirs.in_proj_weight.data = torch.cat([ours.query.weight, ours.key_value.weight])
    theirs.in_proj_bias.data = torch.cat([ours.query.bias, ours.key_value.bias])
    theirs.out_proj = ours.output


def torchs_layer(ours):
    decodes = hasattr(ours, "to_memory")
    kind = nn.TransformerDecoderLayer if decodes else nn.TransformerEncoderLayer
    theirs = kind(6, 2, 7, dropout=0.0, batch_first=True, norm_first=True)
    copy_attention(ours.to_self, theirs.self_attn)
    last_norm, theirs.linear1, _, theirs.linear2 = ours.feed_forward
    theirs.norm1, theirs.norm2 = ours.self_norm, last_norm
    if decodes:
        copy_attention(ours.to_memory, theirs.multihead_attn)
        theirs.norm2, theirs.norm3 = ours.memory_norm, last_norm
    return theirs


@pytest.mark.parametrize("system", ["transformer", "transformer-attributes"])
def test_the_full_pass_is_that_of_torchs_layers(system):
    model, inputs = small_model(system, spread=0.5), small_inputs(system)
    memory = torch.cat([model.project[k](values).view(3, -1, 6) for k, values in inputs.items()], 1)
    assert memory.shape[1] == 4 + 1 + (system == "transformer-attributes")
    for layer in model.encoder:
        memory = torchs_layer(layer)(memory)
    angles = torch.arange(5)[:, None] / 10_000 ** (torch.tensor([0, 2, 4]) / 6)
    hidden = model.embed(previous_words(CAPTIONS)) + torch.cat([angles.sin(), angles.cos()], 1) / 4
    mask = nn.Transformer.generate_square_subsequent_mask(5)
    for layer in model.decoder:
        hidden = torchs_layer(layer)(hidden, model.memory_norm(memory), tgt_mask=mask)
    logits = model.teacher_forcing(model.encode(inputs), CAPTIONS)
    torch.testing.assert_close(logits, model.output(model.norm(hidden)), atol=1e-4, rtol=1e-4)


def test_the_kept_keys_and_values_follow_their_hypotheses():
    model = small_model("transformer", spread=0.5)
    context = model.encode(small_inputs("transformer"))
    _, state = model.start(context)
    for parents, words in [([0, 0], [A, B]), ([1, 0], [C, A]), ([1, 1], [B, C])]:
        state = reorder(state, torch.tensor([parents] * 3))
        log_probs, state = model.step(context, state, torch.tensor([words] * 3))
    for hypothesis, words in enumerate([[A, A, B, END], [A, A, C, END]]):
        whole = model.teacher_forcing(context, torch.tensor([words] * 3))[:, -1].log_softmax(-1)
        torch.testing.assert_close(log_probs[:, hypothesis], whole, atol=1e-4, rtol=1e-4)


def test_a_stored_model_keeps_its_layers_and_heads(tmp_path):
    network = {"embedding": 6, "hidden": 7, "layers": 2, "encoder_layers": 1, "heads": 2}
    sizes, model = {"image": 5, "regions": 5}, small_model("transformer")
    config = ModelConfig(system="transformer", network=network, sizes=sizes, words=list("abc"))
    config.save(tmp_path / "model.safetensors", model)
    loaded, inputs = (
        load_captioner([tmp_path / "model.safetensors"])[0],
        small_inputs("transformer"),
    )
    torch.testing.assert_close(
        *(decoder.start(decoder.encode(inputs))[0] for decoder in (model, loaded))
    )


def test_heads_must_divide_the_width():
    with pytest.raises(InputError, match="8 heads do not divide an embedding of 12"):
        checked(TransformerNetwork, {"embedding": 12}, "transformer")


@pytest.mark.slow
def test_compiled_layers_keep_their_weights_names_and_gradients(monkeypatch):
    plain, compiled = (small_model("transformer").requires_grad_() for _ in range(2))
    inputs, captions = small_inputs("transformer"), torch.tensor([[4, 5, 2], [5, 2, 0], [6, 4, 2]])
    for model in (plain, compiled):
        model.adapt({kind: values.numpy() for kind, values in inputs.items()}, captions.numpy())
        model.loss(inputs, captions).backward()
        monkeypatch.setenv("CAPSTUDY_COMPILE", "1")
    assert compiled.decoder[0]._compiled_call_impl
    assert not plain.decoder[0]._compiled_call_impl
    torch.testing.assert_close(
        *({name: weight.grad for name, weight in m.named_parameters()} for m in (plain, compiled)),
        rtol=1e-3,
        atol=1e-3,
    )
