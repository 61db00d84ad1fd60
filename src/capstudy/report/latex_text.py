r"""Users' text in LaTeX, in any script, for any engine and with no package.

XeLaTeX sets each script in its Noto font, or prints the name of the font that it lacks. LuaLaTeX
uses the document's font and pdfLaTeX prints code points, both with a note that says what to do.
"""

import re
import unicodedata
from collections.abc import Iterator

from capstudy.text.escaping import latex, plain
from capstudy.text.scripts import script_runs

# Numbers and Latin words run from left to right, also within Arabic or Hebrew.
_LEFT_TO_RIGHT = re.compile(r"([A-Za-z\d](?:[ -~\d]*[A-Za-z\d])?)")
_FONT = re.compile(r"\\capstudyfont\{([^}]*)\}")
# The arguments of \capstudyfont are the font, the script, the text, and its code points.
_DEFINITIONS = r"""\ifdefined\XeTeXversion
  \def\capstudyfont#1#2#3#4{{\suppressfontnotfounderror=1
    \font\noto="#1:script=#2" at \csname f@size\endcsname pt
    \ifx\noto\nullfont [install #1]\else\noto#3\fi}}
  \global\TeXXeTstate=1
  \def\capstudyrtl#1{\leavevmode\beginR#1\endR}\def\capstudyltr#1{\beginL#1\endL}
\else
  \def\capstudyfont#1#2#3#4{\ifdefined\Umathchar#3\else#4\fi}
  \def\capstudyrtl#1{#1}\def\capstudyltr#1{#1}
\fi"""


def latex_text(text: str, language: str = "") -> str:
    """Return text as LaTeX, which may use the commands that `font_commands` defines."""
    text = unicodedata.normalize("NFC", plain(text))
    places = [
        at
        for at, character in enumerate(text)
        if unicodedata.bidirectional(character) in ("R", "AL")
    ]
    if not places:
        return "".join(_in_fonts(text, language))
    # A caption that opens in a right-to-left script runs from right to left as a whole.
    is_whole = not any(character.isalpha() for character in text[: places[0]])
    start, end = (0, len(text)) if is_whole else (places[0], places[-1] + 1)
    while end < len(text) and unicodedata.combining(text[end]):
        end += 1
    before, *parts, after = (
        "".join(_in_fonts(part, language))
        for part in (text[:start], *_LEFT_TO_RIGHT.split(text[start:end]), text[end:])
    )
    inner = (rf"\capstudyltr{{{part}}}" if at % 2 else part for at, part in enumerate(parts))
    return rf"{before}\capstudyrtl{{{''.join(inner)}}}{after}"


def font_commands(source: str) -> tuple[list[str], list[str]]:
    """Return the definitions that must precede `source`, and a note for other engines.

    Both lists are empty if the source needs no other font.
    """
    if not (fonts := sorted(set(_FONT.findall(source)))):
        return [], []
    note = f"To set every script properly, use XeLaTeX with {', '.join(fonts)}."
    return [_DEFINITIONS], [rf"\ifdefined\XeTeXversion\else {note}\fi"]


def _in_fonts(text: str, language: str) -> Iterator[str]:
    for script, run in script_runs(text, language):
        if not script:
            yield latex(run)
            continue
        # A line may break between Han characters, but not before a comma or a full stop.
        letters = (
            re.sub(r"(?<=.)(?=\w)", r"\\hskip0pt plus.1em\\relax ", run) if script.is_cjk else run
        )
        codes = "".join(rf"[U+{ord(character):04X}]\allowbreak" for character in run)
        yield rf"\capstudyfont{{{script.font}}}{{{script.code.lower()}}}{{{letters}}}{{{codes}}}"
