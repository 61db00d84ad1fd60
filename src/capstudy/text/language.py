"""How each language turns a caption into tokens, and tokens back into a caption."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING

from capstudy.errors import InputError
from capstudy.text import tokenizer as english

if TYPE_CHECKING:
    from regex import Pattern

METHODS = ("spaces", "characters", "jieba")
_SETTING = re.compile(r"(?P<code>[a-z]{2,3}(?:-[a-z0-9]{2,8})*)(?::(?P<method>\w+))?")
# Chinese, Japanese, Thai, Lao, Khmer and Burmese, by their codes of two and of three letters.
_WITHOUT_SPACES = frozenset({
    "zh", "zho", "chi", "cmn", "yue", "wuu", "ja", "jpn", "th", "tha", "lo", "lao", "km", "khm",
    "my", "mya", "bur",
})  # fmt: skip
# The words that join the next word with an apostrophe, which tokenizing removes.
_ELIDED = {
    "fr": re.compile(r"\b([cdjlmns]|qu|jusqu|lorsqu|puisqu|aujourd) (?=[aeiouyhàâéèêîôœ])"),
    "it": re.compile(r"\b([cdl]|all|dall|dell|nell|sull|quell|quest) (?=[aeiouhè])"),
}

# Soft hyphens, direction marks and variation selectors change a word's look, not its spelling.
# A zero-width space separates words, and the two joiners are part of Persian and Sinhala spelling.
_INVISIBLE = r"[\p{Default_Ignorable_Code_Point}\p{Me}--[\u200b-\u200d]]"
_WORD = r"[\p{L}\p{N}](?:[\u200c\u200d]*[\p{L}\p{M}\p{N}])*"
_LATIN_OR_DIGIT = r"[\p{Latin}\p{Nd}]"
_CHARACTER = rf"(?:{_LATIN_OR_DIGIT}\p{{M}}*)+|[\p{{L}}\p{{N}}]\p{{M}}*"
_NEEDLESS_SPACE = rf"(?<!{_LATIN_OR_DIGIT}\p{{M}}*) | (?!{_LATIN_OR_DIGIT})"


@cache
def pattern(expression: str) -> "Pattern[str]":
    """Compile an expression with Unicode properties.

    `regex` is imported here, so that English captions never wait for the import.
    """
    import regex

    return regex.compile(expression, regex.V1)


@dataclass(frozen=True)
class Language:
    """A language and its way of tokenizing.

    `code` is a lower-cased BCP 47 tag, and `method` is `ptb` or one of METHODS.
    """

    code: str = "en"
    method: str = "ptb"

    @property
    def is_english(self) -> bool:
        return self.method == "ptb"

    @property
    def label(self) -> str:
        """How a signature names the tokenizer."""
        return self.method if self.is_english else f"{self._primary}-{self.method}"

    def tokenize(self, caption: str) -> str:
        """The caption's tokens, joined by single spaces."""
        if self.is_english:
            return english.tokenize(caption)
        text = unicodedata.normalize("NFC", pattern(_INVISIBLE).sub("", caption))
        if self._primary in ("tr", "tur", "az", "aze"):
            text = text.replace("I", "\N{LATIN SMALL LETTER DOTLESS I}").replace("İ", "i")
        token = pattern(_WORD if self.method == "spaces" else _CHARACTER)
        tokens = " ".join(token.findall(unicodedata.normalize("NFC", text.lower())))
        if self.method != "jieba":
            return tokens
        # Punctuation is removed first, so that a model's caption and a person's are segmented
        # alike.
        return " ".join(
            " ".join(_jieba()(run)) if pattern(r"\p{Han}").match(run) else run
            for run in pattern(r"\p{Han}+|[^\p{Han} ]+").findall(self.write(tokens))
        )

    def tokenize_all(self, captions: Sequence[str]) -> list[str]:
        return list(map(english.tokenize if self.is_english else self.tokenize, captions))

    def write(self, tokens: str) -> str:
        """Join tokens as the language writes them. Tokenizing the result restores the tokens."""
        if self.method in ("characters", "jieba"):
            return pattern(_NEEDLESS_SPACE).sub("", tokens)
        elided = _ELIDED.get(self._primary)
        return elided.sub(r"\1'", tokens) if elided else tokens

    def unwrite(self, written: str) -> str:
        """The tokens from which `write` made a model's caption."""
        return written if self.is_english else self.tokenize(written)

    @property
    def _primary(self) -> str:
        return self.code.partition("-")[0]


ENGLISH = Language()


@cache
def language_of(setting: str | None) -> Language:
    """The language that `data.language` or `--language` names, such as de, zh-TW or ja:spaces."""
    if setting is None:
        return ENGLISH
    given = _SETTING.fullmatch(str(setting).lower().replace("_", "-"))
    if not given or given["method"] not in (None, *METHODS):
        raise InputError(
            f"{setting!r:.60} is not a language. Give its code, such as en, de or zh; to choose "
            f"its tokens, add one of :{', :'.join(METHODS)}"
        )
    primary, method = given["code"].partition("-")[0], given["method"]
    if primary in ("en", "eng") and not method:
        return ENGLISH
    return Language(
        given["code"], method or ("characters" if primary in _WITHOUT_SPACES else "spaces")
    )


@cache
def _jieba() -> Callable[[str], list[str]]:
    try:
        from rjieba import cut
    except ImportError:
        raise InputError("Jieba's words need an extra: pip install 'capstudy[jieba]'") from None
    return cut
