"""A pretrained model's answers, a batch at a time."""

import re
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from copy import deepcopy
from functools import cached_property
from itertools import groupby
from typing import Any

import torch
from torch import Tensor
from transformers import LogitsProcessor, LogitsProcessorList

from capstudy.asking.answers import Answer, Question
from capstudy.asking.local.digits import DigitRecorder, digit_tokens
from capstudy.asking.local.loading import load_model, load_processor, out_of_memory_explained
from capstudy.asking.local.settings import Loadable
from capstudy.asking.model import DEFAULT_PROMPT
from capstudy.data.photographs import load_image
from capstudy.errors import InputError
from capstudy.store.fingerprint import fingerprint
from capstudy.training.device import available_device

# What a model without a chat template is given in place of the default prompt, if it needs a text.
_TASKS = {"paligemma": "caption en", "florence2": "<CAPTION>", "instructblip": DEFAULT_PROMPT}


class Generator:
    """Answers questions with a pretrained model.

    A model with a chat template replies to the prompt. Any other, such as BLIP, continues it.
    """

    def __init__(self, asked: Loadable, device: str) -> None:
        self.asked, self.model = asked, load_model(asked, available_device(device))
        self.processor, tokenizer = load_processor(asked)
        # The tokenizer is copied, because the processor uses it in another thread, and two threads
        # cannot share a tokenizer.
        self.tokenizer = deepcopy(tokenizer)
        # Special tokens are removed from prompts. The chat template places the image's token, and a
        # training caption that a prompt quotes must not be able to end a turn.
        self._control_tokens = re.compile("|".join(map(re.escape, tokenizer.all_special_tokens)))
        self.chats = bool(getattr(self.processor, "chat_template", None))

    def answer(self, questions: Sequence[Question]) -> Iterator[tuple[Question, Answer]]:
        batches = list(self._batches(questions))
        # The next batch's images are decoded while the model works on this one.
        with ThreadPoolExecutor(1) as pool:
            ahead = pool.submit(self._inputs, batches[0])
            for batch, following in zip(batches, [*batches[1:], None], strict=True):
                inputs = ahead.result()
                ahead = pool.submit(self._inputs, following) if following else ahead
                torch.manual_seed(int(fingerprint(self.asked.seed, batch[0].key), 16))
                yield from zip(batch, self._generate(inputs), strict=True)

    def _batches(self, questions: Sequence[Question]) -> Iterator[list[Question]]:
        """Group the questions into batches, in the order of their prompts' lengths.

        A model without a chat template may misread padding, so each of its batches has one prompt.
        """
        ordered = sorted(questions, key=lambda question: (len(question.prompt), question.prompt))
        size = self.asked.settings.batch_size
        for _, group in groupby(ordered, key=lambda question: self.chats or question.prompt):
            members = list(group)
            yield from (members[start : start + size] for start in range(0, len(members), size))

    def _inputs(self, batch: Sequence[Question]) -> Any:
        images = [load_image(question.path) for question in batch]
        if self.chats:
            chats = [
                [
                    {
                        "role": "user",
                        "content": [
                            {"type": "image", "image": image},
                            {
                                "type": "text",
                                "text": self._control_tokens.sub(" ", question.prompt),
                            },
                        ],
                    }
                ]
                for image, question in zip(images, batch, strict=True)
            ]
            return self.processor.apply_chat_template(
                chats,
                add_generation_prompt=True,
                tokenize=True,
                return_dict=True,
                return_tensors="pt",
                processor_kwargs={"padding": True},
                **self.asked.settings.chat_template,
            )
        kind, prompt = self.model.config.model_type, batch[0].prompt
        if prompt in ("", DEFAULT_PROMPT) and not (prompt := _TASKS.get(kind, "")):
            return self.processor(images=images, return_tensors="pt")
        if not hasattr(self.processor, "tokenizer"):
            raise InputError(f"{self.asked.place}: this model takes no prompt.")
        inputs = self.processor(images=images, text=[prompt] * len(batch), return_tensors="pt")
        if kind == "git":
            # The tokenizer ends the prompt with the token that tells GIT that a caption is over.
            inputs.update({name: inputs[name][:, :-1] for name in ("input_ids", "attention_mask")})
        return inputs

    @torch.inference_mode()
    def _generate(self, inputs: Any) -> list[Answer]:
        inputs, start = inputs.to(self.model.device, self.model.dtype), _Start()
        options = self.asked.generation | {"num_return_sequences": 1}
        options |= {"tokenizer": self.tokenizer} if "stop_strings" in options else {}
        digits = DigitRecorder(self._digit_tokens)
        with out_of_memory_explained(self.asked):
            written = self.model.generate(
                **inputs, **options, logits_processor=LogitsProcessorList([start, digits])
            )
        new = written[:, start.position :]
        texts = self.tokenizer.batch_decode(new, skip_special_tokens=True)
        is_full = new.shape[1] >= (options.get("max_new_tokens") or 0)
        return [
            Answer(text, "cut off" if is_full and self._ends.isdisjoint(row) else "", weighed)
            for text, row, weighed in zip(
                texts, new.tolist(), digits.of(new, self.tokenizer), strict=True
            )
        ]

    @cached_property
    def _digit_tokens(self) -> dict[int, str]:
        return digit_tokens(self.tokenizer) if self.asked.weighs_digits else {}

    @cached_property
    def _ends(self) -> set[int | None]:
        """The tokens that mark an answer as finished.

        With stop strings, padding counts too, because no end token follows a stop string.
        """
        stored, tokenizer, given = (
            self.model.generation_config,
            self.tokenizer,
            self.asked.generation,
        )
        ids = [
            given.get("eos_token_id"),
            stored.eos_token_id,
            tokenizer.eos_token_id,
            tokenizer.sep_token_id,
        ]
        ids += [stored.pad_token_id, tokenizer.pad_token_id] if "stop_strings" in given else []
        return {end for some in ids for end in (some if isinstance(some, list) else [some])}


class _Start(LogitsProcessor):  # type: ignore[misc]
    """Notes where the new tokens begin. Models differ in how much of the prompt they repeat."""

    position: int | None = None

    def __call__(self, input_ids: Tensor, scores: Tensor) -> Tensor:
        if self.position is None:
            self.position = input_ids.shape[1]
        return scores
