"""Choosing among a system's prompts on validation images."""

from typing import Any

import numpy as np
import pandas as pd

from capstudy.data.stored import SplitCaptions
from capstudy.metrics.objectives import OBJECTIVES
from capstudy.text.language import Language


def choose_prompt(
    answers: pd.DataFrame, references: SplitCaptions, language: Language, key: str
) -> dict[str, Any]:
    """Score each prompt's answers, and return the `PROMPT_CHOICE` record of the best.

    CIDEr-D takes its document frequencies from the whole split. The first prompt wins a tie.
    """
    metric, scores, faults = OBJECTIVES[key](references.by_image(references.tokens)), [], []
    for _, prompt_answers in answers.groupby("prompt"):
        tokens = language.tokenize_all(prompt_answers["text"].tolist())
        totals = metric.token_statistics(tokens, prompt_answers["image"].to_numpy()).sum(0)
        scores.append(float(metric.scores(totals)[key]))
        faults.append(int((prompt_answers["fault"] != "").sum()))
    images = int(answers["image"].nunique())
    return {"chosen": int(np.argmax(scores)), "images": images, "scores": scores, "faults": faults}
