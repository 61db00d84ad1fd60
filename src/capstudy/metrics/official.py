"""The COCO toolkit's own tokenizer and scorers, behind the same interface as ours.

BLEU, ROUGE-L and CIDEr-D are pycocoevalcap's Python classes. Its two jars are run directly, since
its wrappers write inside the installed package, and wait for ever on a Java that has died.
"""

import math
from collections.abc import Sequence

import numpy as np

from capstudy.errors import InputError
from capstudy.metrics.bleu import Bleu
from capstudy.metrics.java import Java
from capstudy.metrics.meteor.formula import WIDTH, forgive_single_chunk, meteor_scores
from capstudy.metrics.metric import Floats
from capstudy.metrics.toolkit import METEOR_JAR, PARAPHRASE_TABLE, toolkit_file
from capstudy.text.tokenizer import one_line

# The toolkit also lists four brackets, but in capitals, which its lower-cased tokens never match.
_PUNCTUATION = frozenset(["''", "'", "``", "`", ".", "?", "!", ",", ":", "-", "--", "...", ";"])


def _seconds(texts: Sequence[str]) -> float:
    """Choose a deadline for these texts, about fifty times as long as the work takes."""
    return 600 + sum(map(len, texts)) / 5000


class OfficialScorers:
    def __init__(self, java: Java) -> None:
        self._java = java

    def tokenize(self, captions: Sequence[str]) -> list[str]:
        jar = toolkit_file("tokenizer/stanford-corenlp-3.4.1.jar")
        program = ["edu.stanford.nlp.process.PTBTokenizer", "-preserveLines", "-lowerCase"]
        text = "".join(one_line(caption) + "\n" for caption in captions)
        output = self._java.run(
            "The official tokenizer", ["-cp", jar, *program], _seconds(captions), text
        )
        lines = output.removesuffix("\n").split("\n") if output else []
        if len(lines) != len(captions):
            raise InputError(
                f"The official tokenizer gave {len(lines):,} lines for {len(captions):,} captions, "
                "so they would go to the wrong images. Use the built-in scorers."
            )
        return [
            " ".join(token for token in line.rstrip().split(" ") if token not in _PUNCTUATION)
            for line in lines
        ]

    def statistics(
        self, metric: str, references: Sequence[Sequence[str]], hypotheses: Sequence[str]
    ) -> Floats:
        """Compute statistics of tokenized text that give the toolkit's image and corpus scores."""
        from pycocoevalcap.bleu.bleu import Bleu as ToolkitBleu
        from pycocoevalcap.cider.cider import Cider
        from pycocoevalcap.rouge.rouge import Rouge

        if metric == "meteor":
            return self._meteor(references, hypotheses)
        truths = {image: list(group) for image, group in enumerate(references)}
        results = {image: [hypothesis] for image, hypothesis in enumerate(hypotheses)}
        if metric != "bleu":
            _, scores = {"rouge_l": Rouge, "cider_d": Cider}[metric]().compute_score(
                truths, results
            )
            return np.column_stack([scores, np.ones(len(scores))])
        # Intervals need n-gram counts, which the toolkit does not return. So we use our counts, and
        # confirm that they give the toolkit's scores.
        corpus, per_image = ToolkitBleu(4).compute_score(truths, results, verbose=0)
        rows = Bleu(references).token_statistics(hypotheses)
        official = np.column_stack([per_image, corpus])
        _confirm("BLEU", Bleu.scores(np.vstack([rows, rows.sum(axis=0)])), official)
        return rows

    def _meteor(self, references: Sequence[Sequence[str]], hypotheses: Sequence[str]) -> Floats:
        jar = str(toolkit_file(METEOR_JAR))
        arguments = ["-Xmx2G", "-jar", jar, "-", "-", "-stdio", "-l", "en"]
        # The jar cannot find its own table when its path holds a space.
        arguments += ["-norm", "-a", str(toolkit_file(PARAPHRASE_TABLE))]
        # "|||" separates a request's fields, so bars in a text are spaced apart. That changes no
        # score, because the jar treats each bar as a word in any case.
        requests = [
            " ||| ".join(["SCORE", *(text.replace("|", " | ") for text in (*group, hypothesis))])
            for group, hypothesis in zip(references, hypotheses, strict=True)
        ]
        with self._java.converse("The official METEOR", arguments, _seconds(requests)) as ask:
            counts = [ask(request, 1)[0] for request in requests]
            fields = (" ".join(map(str, row)) for row in counts)
            official = ask(" ||| ".join(["EVAL", *fields]), len(counts) + 1)
        if any(len(row) != WIDTH for row in counts):
            raise InputError("The official METEOR answered in an unknown form; reinstall it.")
        rows = np.array(counts)
        for row in rows:
            forgive_single_chunk(row)
        _confirm("METEOR", meteor_scores(np.vstack([rows, rows.sum(axis=0)])), np.array(official).T)
        return rows


def _confirm(name: str, scores: dict[str, Floats], official: Floats) -> None:
    gap = np.abs(np.array(list(scores.values())) / 100 - official).max()
    if math.isnan(gap) or gap > 1e-9:
        raise InputError(
            f"The official {name} differs by {gap:.2g} from what its statistics give. "
            "Check that pycocoevalcap is version 1.2, unmodified."
        )
