"""A model's answers, read as captions or as faults."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from capstudy.asking.answers import Answer, Fault, Question
from capstudy.data.limits import CAPTION_CHARACTERS
from capstudy.data.readers.captions import is_blank
from capstudy.data.readers.decoding import clean_text
from capstudy.errors import first_few
from capstudy.store.format import Format
from capstudy.text.cleaning import FAILURES, Cleaned, clean_answers, count_changes, describe_changes

# One shard of a split: image (its row in the split), image_id, prompt (its number), text, fault,
# and removed (the wrappings that the answer had).
ANSWERS = Format("answers", 1)
# chosen (a prompt's number), images, and for each prompt its scores and its number of faults.
PROMPT_CHOICE = Format("prompt-choice", 1)
# images; faults: the ids of the test images that have each kind of fault; and removed: the number
# of answers that had each kind of wrapping.
FAULTS = Format("answer-faults", 1)

CONSEQUENCES: Mapping[Fault, str] = {
    "refused": "were refused, and are scored as empty captions",
    "failed": "failed or were error messages, and are scored as empty captions",
    "empty": "were empty, and are scored as empty captions",
    "cut off": "were cut off, and are scored as they stand",
}


def as_captions(answers: Sequence[Answer], questions: Sequence[Question]) -> pd.DataFrame:
    """Clean raw answers into a table of each caption's text, fault and removed wrappings."""
    cleaned = clean_answers([answer.text for answer in answers], [q.prompt for q in questions])
    # Some models' reasoning has no opening marker, so reasoning that was cut off looks like a
    # caption. If most complete answers had reasoning, a cut-off answer is taken to be reasoning.
    ended = [c for c, answer in zip(cleaned, answers, strict=True) if not answer.fault]
    reasons_first = 2 * sum("reasoning" in caption.removed for caption in ended) > len(ended)
    rows = []
    for answer, (text, removed, failure) in zip(answers, cleaned, strict=True):
        text, fault = " ".join(clean_text(text).split()), failure or answer.fault
        if fault == "cut off" and reasons_first and "reasoning" not in removed:
            text, removed = "", (*removed, "reasoning")
        if fault in FAILURES:
            text = ""
        elif len(text) > CAPTION_CHARACTERS:
            text, fault = text[:CAPTION_CHARACTERS], "cut off"
        rows.append((text, fault or ("empty" if is_blank(text) else ""), " ".join(removed)))
    return pd.DataFrame(rows, columns=["text", "fault", "removed"])


def faults_of(images: Sequence[str], answers: pd.DataFrame) -> dict[str, Any]:
    """Build the `FAULTS` record from these images' rows, which are in the format `ANSWERS`."""
    pairs = list(zip(images, answers["fault"], strict=True))
    faults = {kind: [image for image, fault in pairs if fault == kind] for kind in CONSEQUENCES}
    removed = count_changes(Cleaned("", tuple(kinds.split())) for kinds in answers["removed"])
    return {"faults": faults, "removed": removed, "images": len(images)}


def describe_faults(record: Mapping[str, Any]) -> list[str]:
    """The sentences that a record in the format `FAULTS` puts beside a system's scores."""
    images, faults = record["images"], record["faults"]
    return [
        *describe_changes(record.get("removed", {}), images),
        *(
            f"{len(named):,} of {images:,} answers {consequence}: {first_few(named, 3)}."
            for kind, consequence in CONSEQUENCES.items()
            if (named := faults.get(kind))
        ),
    ]
