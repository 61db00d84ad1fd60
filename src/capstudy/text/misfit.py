"""Whether captions suit the tokenizer that was chosen for them."""

from collections.abc import Sequence

from capstudy.text.language import Language, language_of, pattern

# A few captions in an English data set may quote a foreign sign.
_TOLERATED_SHARE = 0.1
_SAMPLE = 2000
_UNSPACED = (
    r"[\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}&&\p{L}]"
)
# Segmented text has few words of this many letters: five Han characters, or ten of another script.
_PHRASE = rf"\p{{Han}}{{5}}|(?:{_UNSPACED}\p{{M}}*){{10}}"
_LETTER = r"[[\p{L}\p{Mn}\p{Mc}]--\p{ASCII}--\p{Default_Ignorable_Code_Point}]"
_ENGLISH_WORD = r"(?i)\b(?:the|of|and|with|is|are|on)\b"

_NO_SPACES = "have no spaces between their words, so that whole phrases become single tokens"
_LOST_LETTERS = "lose letters or vowel signs in the English tokenizer"
_OTHER_SCRIPT = "are not in the Latin script, and the tokenizer is for English"
_CUT_WORDS = "have their words cut into single letters"


def tokenizer_misfit(captions: Sequence[str], language: str | None = None) -> str | None:
    """Explain how the language's tokenizer spoils these raw captions, and give the remedy.

    The result is None if the tokenizer suits the captions.
    """
    sample = captions[:: max(1, len(captions) // _SAMPLE)]
    chosen = language_of(language)
    faults = {
        caption: fault
        for caption in sample
        if not caption.isascii() and (fault := _fault(caption, chosen))
    }
    share = sum(caption in faults for caption in sample) / max(1, len(sample))
    if share <= _TOLERATED_SHARE:
        return None if language else _not_english(sample)
    worst = min(faults.values(), key=[_NO_SPACES, _LOST_LETTERS, _OTHER_SCRIPT, _CUT_WORDS].index)
    example = next(caption for caption, fault in faults.items() if fault == worst)
    codes = "zh, ja or th" if worst == _NO_SPACES else "ar, hi or ru"
    return (
        f"{share:.0%} of the captions do not suit the tokenizer. Some, such as '{example:.40}', "
        f"{worst}. Name their language, such as {codes}, with --language or a study's data.language"
    )


def _not_english(captions: Sequence[str]) -> str | None:
    """Return a complaint if the captions seem to be in another language in the Latin script.

    Such captions show by their accents, and by their lack of common English words.
    """
    tolerated = _TOLERATED_SHARE * len(captions)
    accented = [text for text in captions if not text.isascii() and pattern(_LETTER).search(text)]
    if len(captions) < 10 or len(accented) <= tolerated:
        return None
    if sum(bool(pattern(_ENGLISH_WORD).search(text)) for text in captions) > tolerated:
        return None
    return (
        f"The captions, such as '{accented[0]:.40}', do not seem to be English. Name their "
        "language, such as de, fr or en, with --language or a study's data.language"
    )


def _fault(caption: str, language: Language) -> str | None:
    def count(expression: str, text: str = caption) -> int:
        return len(pattern(expression).findall(text))

    letters, unspaced = count(r"\p{L}"), count(_UNSPACED)
    if language.method in ("characters", "jieba"):
        return _CUT_WORDS if 2 * (unspaced + count(r"\p{Latin}")) < letters else None
    tokens = language.tokenize(caption)
    if 2 * unspaced > letters and count(_PHRASE, tokens):
        return _NO_SPACES
    if not language.is_english:
        return None
    if count(_LETTER, tokens) < count(_LETTER, caption.lower()):
        return _LOST_LETTERS
    return _OTHER_SCRIPT if 2 * count(r"\p{Latin}") < letters else None
