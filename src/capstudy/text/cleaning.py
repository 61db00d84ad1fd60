"""From a model's answers to its captions: the one routine for `score` and for a study's systems.

Only what is plainly wrapping is removed. An answer with no wrapping comes through unchanged.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import Literal, NamedTuple

from capstudy.text import wrapping
from capstudy.text.failures import is_error_message, is_refusal

# The kinds of wrapping that can be removed: each kind's name in a signature, and in a sentence.
WRAPPINGS = {
    "prompt": "an echoed prompt",
    "turns": "further turns of a chat",
    "reasoning": "reasoning",
    "tags": "answer tags",
    "tokens": "special tokens",
    "fence": "a code fence",
    "record": "a JSON record",
}
FAILURES = {"refused": "refusals", "failed": "error messages"}
# Most captions hold none of these signs, and then need no closer look.
_SIGN_OF_WRAPPING = re.compile(r"[<\[{`◁:\n]|seq\b|eos\s*$|assistantfinal|done thinking", re.I)


class Cleaned(NamedTuple):
    """A caption, and the keys of the `WRAPPINGS` that it had. A failure has no text."""

    text: str
    removed: tuple[str, ...] = ()
    failure: Literal["", "refused", "failed"] = ""


def clean_answers(answers: Sequence[str], prompts: Sequence[str] = ()) -> list[Cleaned]:
    """Clean one system's answers. `prompts` holds the prompt of each answer, if they are known."""
    shared = [prompt] if (prompt := wrapping.shared_prompt(answers)) else []
    # A prompt that is not a whole sentence, such as "a photo of", may be meant to be continued. It
    # counts as echoed only if a line break follows it.
    known = [[prompt + "\n" * (not prompt.endswith((*".?!:",)))] for prompt in prompts]
    return [
        _clean(answer, [*(known[row] if known else ()), *shared])
        for row, answer in enumerate(answers)
    ]


def _clean(answer: str, prompts: Sequence[str]) -> Cleaned:
    text, removed = answer, []
    if prompts or _SIGN_OF_WRAPPING.search(answer):
        steps: dict[str, Callable[[str], str]] = {
            "prompt": partial(wrapping.without_prompt, prompts=prompts),
            "turns": wrapping.without_further_turns,
            "reasoning": wrapping.without_reasoning,
            "tags": wrapping.without_tags,
            "tokens": wrapping.without_tokens,
            "fence": wrapping.without_fence,
            "record": wrapping.without_record,
        }
        for kind, unwrap in steps.items():
            if (unwrapped := unwrap(text)) != text:
                text = unwrapped.strip()
                removed.append(kind)
    if is_error_message(answer) or (removed and is_error_message(text)):
        return Cleaned("", (), "failed")
    if is_refusal(text):
        return Cleaned("", tuple(removed), "refused")
    return Cleaned(" ".join(text.split()), tuple(removed)) if removed else Cleaned(answer)


def count_changes(cleaned: Iterable[Cleaned]) -> dict[str, int]:
    """Count the captions with each kind of wrapping or failure, omitting kinds that never occur."""
    counts = Counter(kind for caption in cleaned for kind in (*caption.removed, caption.failure))
    return {kind: counts[kind] for kind in (*WRAPPINGS, *FAILURES) if counts[kind]}


def describe_changes(counts: Mapping[str, int], captions: int) -> list[str]:
    """A sentence for each kind of change."""
    return [
        f"Removed {WRAPPINGS[kind]} from {count:,} of {captions:,} captions."
        if kind in WRAPPINGS
        else f"{count:,} of {captions:,} captions were {FAILURES[kind]}, and are scored as empty."
        for kind, count in counts.items()
    ]


def signature_field(counts: Mapping[str, int]) -> dict[str, str]:
    """The field `cleaned`, which a signature has only if a caption was changed."""
    changes = ",".join(f"{kind}={count}" for kind, count in counts.items())
    return {"cleaned": changes} if counts else {}


def summed_changes(fields: Iterable[str]) -> dict[str, int]:
    """The counts of several signatures' fields `cleaned`, added up."""
    total = Counter[str]()
    for field in fields:
        total.update({kind: int(count) for kind, count in re.findall(r"(\w+)=(\d+)", field)})
    return total
