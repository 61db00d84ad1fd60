"""Which font draws which part of a text. Each script has a font of its own in the Noto family."""

import unicodedata
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

_CJK = frozenset({"Hani", "Hira", "Kana", "Hang", "Bopo"})
# Unicode's codes for Latin, and for characters that belong to no one script.
_NO_FONT_OF_THEIR_OWN = frozenset({"Latn", "Zyyy", "Zinh", "Zzzz"})
_REGIONS = {"ja": "JP", "jpn": "JP", "ko": "KR", "kor": "KR", "tw": "TC", "hant": "TC", "hk": "HK"}


class Script(NamedTuple):
    """A script, by its ISO 15924 `code`, and the font that draws it."""

    code: str
    font: str

    @property
    def is_cjk(self) -> bool:
        return self.code in _CJK


def script_runs(text: str, language: str = "") -> Iterator[tuple[Script | None, str]]:
    """Yield the text in runs of one script. The script is None for Latin, spaces and most signs."""
    if text.isascii():
        yield None, text
        return
    for code, run in groupby(zip(_codes(text), text, strict=True), lambda pair: pair[0]):
        yield (_script(code, language) if code else None), "".join(pair[1] for pair in run)


def _codes(text: str) -> Iterator[str | None]:
    from fontTools.unicodedata import script_extension

    code = None
    for character in text:
        possible = script_extension(character)
        is_full_width = unicodedata.east_asian_width(character) == "F"
        if is_full_width or (possible & _CJK and not possible & _NO_FONT_OF_THEIR_OWN):
            code = "Hani"
        # A joiner, a mark or a comma that several scripts share stays with the letter before it.
        elif character.isascii() or not (code in possible or "Zinh" in possible):
            code = None if possible & _NO_FONT_OF_THEIR_OWN else min(possible)
        yield code


def _script(code: str, language: str) -> Script:
    from fontTools.unicodedata import script_name

    if code in _CJK:
        # The regions draw the same Han characters differently.
        regions = (_REGIONS[part] for part in reversed(language.split("-")) if part in _REGIONS)
        return Script(code, f"Noto Sans CJK {next(regions, 'SC')}")
    return Script(code, "Noto Sans" + ("" if code in ("Cyrl", "Grek") else f" {script_name(code)}"))
