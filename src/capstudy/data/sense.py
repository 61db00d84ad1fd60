"""The one check, after any reader, that what was read makes sense as captions."""

import logging
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from capstudy.data.readers.advice import Offers, advice
from capstudy.data.readers.roles import Role
from capstudy.errors import InputError, first_few
from capstudy.text.language import language_of
from capstudy.text.misfit import tokenizer_misfit

log = logging.getLogger(__name__)

_SAMPLE = 2000
# The token for an unknown word does not count as a marker, because it stands for a word. Nor do
# HTML's tags, which text from the web may hold.
_MARKER = re.compile(
    r"<(?!\|?(?i:unk)|/?(?i:a|b|i|u|em|strong|br|div|span|script|style|title)>)"
    r"/?\|?[A-Za-z_][\w|]{0,30}>|\[/?(?:CLS|SEP|PAD|BOS|EOS|SOS|START|END|INST)\]"
    r"|\b(?:startseq|endseq|startofseq|endofseq|(?:ASSISTANT|USER)(?=:))\b"
    r"|^(?i:[bs]os)\b|\b(?i:eos)$|^(?:assistant|user)\b(?=:)|(?<= )##(?=\w)|(?<=\w)@@(?= )|[▁Ġ]"
)
_PRINTED_BYTES = re.compile(r"""b('.*'|".*")""")


class Column(NamedTuple):
    """The column of a file from which captions were read, and the file's other sentences."""

    role: Role
    unread: Offers
    is_chosen: bool
    # Whether its header is one for the other role, as `prediction` is among references.
    is_misplaced: bool = False


def check_sense(
    name: str,
    captions: Sequence[str],
    references: Sequence[Sequence[str]] = (),
    column: Column | None = None,
    language: str | None = None,
    as_is_option: str = "",
    of_references: Column | None = None,
) -> None:
    """Refuse captions that would give a wrong score, or that are something other than captions.

    For a system's results, `references` holds the references of each caption. `as_is_option` names
    the option, if there is any, with which the user can skip this check.
    """
    step = max(1, len(captions) // _SAMPLE)
    sample = [caption for caption in captions[::step] if isinstance(caption, str)]
    if len(sample) < len(captions[::step]) or not sample:
        return
    chosen = language_of(language)
    if misfit := tokenizer_misfit(sample, language):
        if not (language and (chosen.is_english or ":" in language)):
            raise InputError(f"{name}: {misfit}")
        # The user has asked for this very tokenizer, so a misfit is only a warning.
        log.warning("%s: %s", name, misfit)
    way_on = f", or score the text as it stands with {as_is_option}" if as_is_option else ""
    if fault := next(_leftovers(sample), None):
        raise InputError(f"{name}: {fault}{way_on}.")
    copied = _true_captions(sample, references[::step], chosen.tokenize)
    if not column and copied:
        # Only warn, because no reader chose these captions from a file's columns, and a program may
        # well score references to see the ceiling.
        log.warning("%s: %s.", name, copied)
    if not column or misfit:
        return
    if copied:
        # A side that the user has not chosen is the likelier to be wrong.
        sides = list(filter(None, [column, of_references]))
        sides.sort(key=lambda side: (side.is_chosen, not side.is_misplaced))
        if side := next((side for side in sides if side.unread), None):
            raise InputError(f"{name}: {copied}; {advice(side.role, caption=side.unread)}")
        raise InputError(f"{name}: {copied}. Give the system's own file{way_on}.")
    if column.unread and not column.is_chosen and (sign := _labels(sample, chosen.tokenize)):
        raise InputError(f"{name}: {sign}; {advice(column.role, caption=column.unread)}")


def _leftovers(captions: Sequence[str]) -> Iterator[str]:
    count = len(captions)
    markers = Counter(
        marker for text in captions for marker in dict.fromkeys(_MARKER.findall(text))
    )
    if common := [marker for marker, times in markers.most_common() if 10 * times > count]:
        yield (
            f"{markers[common[0]] / count:.0%} of the captions hold a model's markers "
            f"({first_few(common)}), which would count as words. Remove them"
        )
    if 2 * sum(bool(_PRINTED_BYTES.fullmatch(text)) for text in captions) > count:
        yield "most captions are printed bytes, as in b'a dog'. Decode them before you save them"
    if 2 * (listed := sum(text[:1] + text[-1:] in ("[]", "{}") for text in captions)) > count:
        yield (
            f"{listed / count:.0%} of the captions are in brackets, so each may be a printed list. "
            "Give each caption a row of its own"
        )


def _true_captions(
    captions: Sequence[str], references: Sequence[Sequence[str]], tokenize: Callable[[str], str]
) -> str:
    """Return a complaint if the results seem to be copies of their references, or else "".

    The bar is high, because a good system often has a reference's very words where the captions
    follow a template.
    """
    pairs, count = list(zip(captions, references, strict=False)), len(captions)
    copies = sum(tokenize(text) in map(tokenize, group) for text, group in pairs)
    verbatim = sum(text in group for text, group in pairs)
    # A single result may simply be right.
    if count == 1 or (copies <= 0.9 * count and verbatim <= count / 2):
        return ""
    return (
        f"{copies / count:.0%} of the results equal one of their own references, so they seem to "
        "be the true captions and not a system's"
    )


def _labels(captions: Sequence[str], tokenize: Callable[[str], str]) -> str:
    single = [words for words in map(tokenize, captions) if words and " " not in words]
    if 2 * len(single) <= len(captions):
        return ""
    return (
        f"{len(single) / len(captions):.0%} of the captions are a single token, such as "
        f"'{single[0]:.40}', so they seem to be labels"
    )
