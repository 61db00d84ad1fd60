"""Escaping users' text for spreadsheets, LaTeX, Markdown and plots, with no heavy imports."""

import csv
import io
import math
import re
import unicodedata
from collections.abc import Iterable
from numbers import Integral, Real

_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]")
_SURROGATES = re.compile(r"[\ud800-\udfff]")
# Spreadsheets in East Asian locales also take the full-width signs to open a formula.
_FORMULA_SIGNS = tuple("=+-@\uff1d\uff0b\uff0d\uff20")
# An underscore inside a word is no emphasis, so names such as bleu_4 are left as they are.
_MARKDOWN = re.compile(r"[\\`*\[\]|~$#]|(?<![^\W_])_|_(?![^\W_])")
_LATEX = {
    **{sign: f"\\{sign}" for sign in "#$%&_{}"},
    # A bracket or a star at the start of a row would be read as an argument of \\.
    **{sign: f"{{{sign}}}" for sign in "[]*"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "`": r"\textasciigrave{}",
    '"': r"\texttt{\char34}",
    "\u00a0": "~",
    "\u2018": "{`}",
    "\u2019": "{'}",
    "\u201c": "{``}",
    "\u201d": "{''}",
    "\u2013": "{--}",
    "\u2014": "{---}",
    "\u2020": r"\ensuremath{\dagger}",
    "\u2026": r"\dots{}",
    "\u00b1": r"\ensuremath{\pm}",
    "\u00d7": r"\ensuremath{\times}",
    "ß": r"\ss{}",
    "æ": r"\ae{}",
    "Æ": r"\AE{}",
    "œ": r"\oe{}",
    "ø": r"\o{}",
    "Ø": r"\O{}",
    "ł": r"\l{}",
    "Ł": r"\L{}",
}
_LATEX_ACCENTS = dict(
    zip(
        "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327",
        "`'^~=u.\"rHvc",
        strict=True,
    )
)


def plain(text: str) -> str:
    """Return the text on one line, without control characters.

    Figures draw this text with mathtext switched off.
    """
    return _SURROGATES.sub("\ufffd", _CONTROLS.sub(" ", text))


def csv_cell(value: object) -> str:
    """Format a value as a CSV cell.

    Numbers stay numbers, unrounded. Text that a spreadsheet would run gets a leading apostrophe.
    """
    if value is None or isinstance(value, bool):
        return "" if value is None else str(value)
    if isinstance(value, Integral):
        return str(int(value))
    if isinstance(value, Real):
        return "" if math.isnan(value) else repr(float(value))
    text = plain(str(value))
    return f"'{text}" if text.lstrip().startswith(_FORMULA_SIGNS) else text


def csv_text(rows: Iterable[Iterable[object]]) -> str:
    buffer = io.StringIO()
    csv.writer(buffer, lineterminator="\n").writerows(map(csv_cell, row) for row in rows)
    return buffer.getvalue()


def markdown(text: str) -> str:
    escaped = _MARKDOWN.sub(r"\\\g<0>", plain(text))
    return escaped.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def latex(text: str) -> str:
    """Escape text for any LaTeX engine, without needing a package.

    A character with no LaTeX spelling is given to XeLaTeX and LuaLaTeX as it is. pdfLaTeX would
    stop at such a character, so it prints the code point instead.
    """
    parts = []
    for character in unicodedata.normalize("NFC", plain(text)):
        base, *marks = list(unicodedata.normalize("NFD", character))
        if character in _LATEX or character.isascii():
            parts.append(_LATEX.get(character, character))
        elif base.isascii() and len(marks) == 1 and marks[0] in _LATEX_ACCENTS:
            parts.append(f"\\{_LATEX_ACCENTS[marks[0]]}{{{base}}}")
        else:
            code = rf"[U+{ord(character):04X}]\allowbreak"
            parts.append(rf"{{\ifdefined\Umathchar {character}\else{code}\fi}}")
    return "".join(parts)
