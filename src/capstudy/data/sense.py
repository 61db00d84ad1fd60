"""The one check, after any reader, that what was read makes sense as captions."""

import logging
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence

from capstudy.errors import InputError, first_few
from capstudy.text.language import language_of
from capstudy.text.misfit import tokenizer_misfit

log = logging.getLogger(__name__)

_SAMPLE = 2000
_MARKER = re.compile(
    r"</?\|?[A-Za-z_][\w|]{0,30}>|\[/?(?:CLS|SEP|PAD|UNK|BOS|EOS|SOS|START|END|INST)\]"
    r"|\b(?:startseq|endseq|startofseq|endofseq|[BES]OS|UNK|(?:ASSISTANT|USER)(?=:))\b"
    r"|^[bs]os\b|\beos$|^(?:assistant|user)\b(?=:)|(?<= )##(?=\w)|(?<=\w)@@(?= )|[▁Ġ]"
)


def check_sense(
    name: str,
    captions: Sequence[str],
    references: Sequence[Sequence[str]] = (),
    unread: Sequence[str] = (),
    language: str | None = None,
    for_training: bool = False,
) -> None:
    """Warn of each sign that something other than plain captions was read.

    For a system's results, `references` are those of each caption, and `unread` are the other
    columns of its file. Captions for training are refused if the tokenizer would spoil them,
    unless `language` asks for that very tokenizer.
    """
    step = max(1, len(captions) // _SAMPLE)
    sample = [caption for caption in captions[::step] if isinstance(caption, str)]
    if len(sample) < len(captions[::step]) or not sample:
        return
    chosen = language_of(language)
    if misfit := tokenizer_misfit(sample, language):
        if for_training and not (language and (chosen.is_english or ":" in language)):
            raise InputError(f"{name}: {misfit}")
        log.warning("%s: %s", name, misfit)
    for doubt in _doubts(sample, references[::step], unread, chosen.tokenize):
        log.warning("%s: %s", name, doubt)


def _doubts(
    captions: Sequence[str],
    references: Sequence[Sequence[str]],
    unread: Sequence[str],
    tokenize: Callable[[str], str],
) -> Iterator[str]:
    tokens, count = list(map(tokenize, captions)), len(captions)
    pairs = zip(tokens, references, strict=False)
    if 2 * (copies := sum(own in map(tokenize, group) for own, group in pairs)) > count:
        others = f" Its other columns are {first_few(unread)}." if unread else ""
        yield (
            f"{copies / count:.0%} of the results equal one of their own references, so they may "
            f"be the true captions and not a system's.{others}"
        )
    markers = Counter(marker for own in captions for marker in dict.fromkeys(_MARKER.findall(own)))
    if common := [marker for marker, own in markers.most_common() if 10 * own > count]:
        yield (
            f"{markers[common[0]] / count:.0%} of the captions hold a model's markers "
            f"({first_few(common)}), which count as words; remove them"
        )
    if 2 * (listed := sum(own[:1] + own[-1:] in ("[]", "{}") for own in captions)) > count and (
        not common
    ):
        yield f"{listed / count:.0%} of the captions are in brackets, so each may be a printed list"
    if 2 * len(single := [own for own in tokens if own and " " not in own]) > count:
        yield (
            f"{len(single) / count:.0%} of the captions are a single token, such as "
            f"'{single[0]:.40}'; check which column was read, and that spaces part the words"
        )
