"""A lexer for Penn Treebank conventions, fitted to the output of CoreNLP 3.4.1's tokenizer.

At each place every rule is tried and the longest match wins; the earlier rule wins a tie. A rule
may name a group `next`: text that must follow, counts toward the length, and is then read again.
"""

import re
from collections.abc import Callable, Iterator
from functools import cache
from typing import NamedTuple

NO_BREAK_SPACE = "\xa0"

_MARKS = (
    r"\xad\u02c2-\u036f\u0483-\u0487\u0591-\u05bd\u064b-\u065e\u0900-\u0903\u093c\u093e-\u094e"
    r"\u0981-\u0983\u09bc-\u09cd\u0a01-\u0a03\u0a3c-\u0a4d\u0a81-\u0a83\u0abc-\u0acd\u0bbe-\u0bcd"
    r"\u0c01-\u0c03\u0c3e-\u0c4d\u0d3e-\u0d48\u0e31\u0e34-\u0e3a\u0e47-\u0e4e\u0eb1-\u0ecd"
)
_SYMBOLS = (
    r"%&*+/<=>\\^|~\xa1\xa5-\xa9\xac\xae-\xb4\xb6-\xb9\xbf\xd7\xf7\u037e\u0387\u0589\u05be\u05f3"
    r"\u05f4\u0606-\u060c\u061b\u061f\u066a\u06d4\u0964\u0965\u0e3f\u2016\u2017\u201a\u201e-\u2023"
    r"\u2030-\u2038\u203b\u203e-\u2042\u2044\u2070-\u208e\u20a4\u2100-\u214f\u2155-\u215e"
    r"\u2190-\u2bff\u3001\u3002\u3012\u30fb\uff01-\uff65\uffe0\uffe1\uffe5\uffe6"
)
# Python's \w takes in numerals such as a half or a superscript two, which are symbols here.
_NOT_WORD = r"\W_\xb2\xb3\xb9\xbc-\xbe\u2070\u2074-\u2089\u2150-\u2182\u2460-\u27bf"
_ALPHANUMERIC = rf"[^{_NOT_WORD}]"
_LETTER = rf"(?:[^{_NOT_WORD}\d]|[{_MARKS}]|&[aeiouAEIOU](?:acute|grave|uml);)"
_WORD = rf"{_LETTER}(?:{_LETTER}|\d)*+(?:[.!?]{_LETTER}(?:{_LETTER}|\d)*+)*"
_APOSTROPHE = r"(?:['\x92\u2019]|&apos;)"
_TICK = r"(?:['`\x91\x92\u2018\u2019\u201b]|&apos;)"
_CLITIC = rf"{_APOSTROPHE}(?i:[msd]|re|ve|ll)"
_NEGATION = rf"[nN]{_TICK}[tT]"
_PART = rf"(?:[dDoOlL]{_TICK}{_ALPHANUMERIC})?{_ALPHANUMERIC}+"
_COMPOUND = rf"{_PART}(?:[-_\u058a\u2010\u2011]{_PART})*"
_INITIALS = r"[A-Za-z](?:\.[A-Za-z])+\."
_HYPHENATED = rf"[A-Za-z0-9][A-Za-z0-9.,]*+(?:-(?:{_INITIALS}|[A-Za-z0-9]+))+"
_COMPANY = r"[A-Z]+(?:(?:&amp;|[+&])[A-Z]+)+"
_SLASHED_PART = r"[A-Za-z0-9]+(?:-[A-Za-z]+){0,2}"
_PATH = r'[^\s"<>|()]+[^\s"<>|(){}.!?,-]'
_NAME = r"[A-Za-z][A-Za-z0-9_:.-]*+"


def _any_case(words: str) -> str:
    return f"(?i:{'|'.join(sorted(words.split(), key=len, reverse=True))})"


def _capitalised(words: str) -> str:
    return f"(?=[A-Z]){_any_case(words)}"


_BEFORE_NAMES = _any_case(
    """adj adm adv alex assoc asst atty attys ave brig capt cf cie cmdr col comdr cpl dept det dr
    drs elec ens ft gen gov govs hon insp invt jos lieut lt maj messrs mlle mme mr mrs ms msgr mt
    natl pfc ph pres prof profs pvt rep reps rev sen sens sfc sgt spc st ste supt supts treas vs wm
    (?-i:[Mm][ft]g)"""
)
_AFTER_NAMES = _any_case(
    r"""al ala apr ariz assn aug bancorp bhd bldg blvd bros calif co colo conn corp cos ct dak dec
    esq est etc ext feb fla fri ga inc ind intl jan jr jul jun kan kans ky ltd mar md mich minn mo
    mon mont neb nev nov oct okla penn plc rd rt sep sept seq sq sr sys tel tenn thu thurs tue tues
    univ va vt wed wis wisc wyo (?:ph|ed)\.d pp?t(?-i:[ey])s?"""
)
_STATES_THAT_ARE_WORDS = _capitalised("ark az del ill la mass miss ore pa tex wash")
_BEFORE_NUMBERS = _any_case("art ca fig figs no nos op pp prop")
_SENTENCE_OPENERS = _capitalised(
    r"""a about according additionally after an as at but earlier he her here however if in it last
    many more mr\. ms\. now once one other our she since so some such that the their then there
    these they this we what when while yet you"""
)
_FILE_TYPES = _any_case(
    """bat bmp c cgi class cpp dll doc docx exe gif gz h htm html jar java jpeg jpg mov mp3 pdf php
    pl png ppt ps py sql tar txt wav x xml zip"""
)
_ELISIONS = _any_case(r"c'mon cont'd\. e'er ev'ry li'l nat'l nor'easter s'mores")

_TWO_WORDS = {"cannot", "gimme", "gonna", "gotta", "lemme", "wanna"}  # split after three letters
_RENAMED = {
    "(": "-LRB-", ")": "-RRB-", "[": "-LSB-", "]": "-RSB-", "{": "-LCB-", "}": "-RCB-",
    "\xa2": "cents", "\xa3": "#", "\x80": "$", "\xa4": "$", "\u20a0": "$", "\u20ac": "$",
    "\xbc": "1/4", "\xbd": "1/2", "\xbe": "3/4", "\u2153": "1/3", "\u2154": "2/3",
    "&amp;": "&", "&lt;": "<", "&gt;": ">",
}  # fmt: skip
_ROUND_BRACKETS = str.maketrans({"(": "-LRB-", ")": "-RRB-"})
_PLAIN_TICKS = str.maketrans("\x92\u2019\x91\u2018\u201b", "''```")
_PLAIN_WORD = re.compile(r"[A-Za-z]+(?= )")


def _plain_ticks(text: str) -> str:
    return text.replace("&apos;", "'").translate(_PLAIN_TICKS)


def _name_brackets(text: str) -> str:
    return text.translate(_ROUND_BRACKETS)


def _punctuation(_: str) -> str:
    return ""


class _Rule(NamedTuple):
    pattern: re.Pattern[str]
    rewrite: Callable[[str], str]


def _rule(pattern: str, rewrite: Callable[[str], str] = str) -> _Rule:
    return _Rule(re.compile(pattern), rewrite)


@cache
def _rules() -> list[_Rule]:
    return [
        # Contractions
        _rule(rf"(?={_any_case(' '.join(_TWO_WORDS))})...(?P<next>(?i:not|..))"),
        _rule(r"'[tT](?P<next>(?i:is|was))"),
        _rule(rf"{_WORD}(?P<next>{_CLITIC})"),
        _rule(rf"[A-Za-z]*[A-MO-Za-mo-z](?P<next>{_NEGATION})"),
        _rule(rf"(?='){_CLITIC}(?P<next>[^A-Za-z])"),
        _rule(rf"(?!'){_CLITIC}|{_NEGATION}", _plain_ticks),
        _rule(_WORD),
        # Words that keep their apostrophe
        _rule(rf"{_APOSTROPHE}(?i:n{_APOSTROPHE}|em|till?|cause|[2-9]0s|\d\d(?= ))"),
        _rule(r"'[nN](?= )|[\x92\u2019][nN]"),
        _rule(rf"(?i:dunkin|somethin|ol|[dlj]){_APOSTROPHE}|[yY]{_APOSTROPHE}(?={_LETTER})"),
        _rule(rf"[A-HJ-XZn]{_TICK}[^{_NOT_WORD}\d]{{2,}}|[oO]{_TICK}[oO]"),
        _rule(rf"[^{_NOT_WORD}\d]+[aeiouyAEIOUY]{_TICK}[aeiouA-Z][^{_NOT_WORD}\d]*"),
        _rule(rf"{_ELISIONS}|(?i:c{_APOSTROPHE}est)"),
        # Addresses and tags
        _rule(r'(?i:https?)://[^\s"<>|(){}]+[^\s"<>|(){}.!?,-]'),
        _rule(rf'(?i:www)\.(?:[^\s"<>|(){{}}.!?,]+\.)+[A-Za-z]{{2,4}}(?:/{_PATH})?'),
        _rule(rf"""(?:[^\s"`'<>|(){{}}!$,-_]+\.)+(?i:com|net|org|edu)(?:/{_PATH})?"""),
        _rule(r'<?[A-Za-z0-9][^\s"<>|(){}]*@(?:[^\s"<>|(){}.]+\.)*[^\s"<>|(){}.]+>?'),
        _rule(rf"@[A-Za-z_][A-Za-z0-9_]*|#{_LETTER}+"),
        _rule(rf"""<(?:/{_NAME}|{_NAME}(?: +{_NAME}(?: *= *(?:"[^"]*"|'[^']*'))?)* */?) *>"""),
        _rule(r"<[!?][A-Za-z-][^>]*>"),
        # Numbers
        _rule(r"\d{1,2}[-/]\d{1,2}[-/]\d{2,4}"),
        _rule(r"[-+]?(?:\d*(?:[.:,]\d+)+|\d+)"),
        _rule(r"[\u207a\u207b]?[\xb2\xb3\xb9\u2070\u2074-\u2079]+|[\u2080-\u2089]+"),
        _rule(r"(?:\d{1,4}[- \xa0])?\d{1,4}(?:\\?/|\u2044)\d{1,4}"),
        _rule(
            r"(?:\(\d{2,3}\)[ \xa0]?|\+{0,2}(?:\d{2,4}[- \xa0])?\d{2,4}[- \xa0])"
            r"\d{3,4}[- \xa0]?\d{3,5}",
            _name_brackets,
        ),
        # Abbreviations keep their full stop, and so does a word before a comma or a colon.
        _rule(rf"(?:{_AFTER_NAMES}|{_STATES_THAT_ARE_WORDS})\.(?P<next>.?.?)"),
        _rule(rf"{_BEFORE_NAMES}\."),
        _rule(rf"{_BEFORE_NUMBERS}\.(?P<next>\s?\d)"),
        _rule(rf"[A-Za-z](?P<next>\.\s+{_SENTENCE_OPENERS}\s)"),
        _rule(rf"{_INITIALS}|[A-Za-z]\."),
        *(
            _rule(rf"{word}\.(?P<next>[,;:\u3001])")
            for word in (_WORD, _COMPOUND, _HYPHENATED, _COMPANY)
        ),
        # File names and compounds
        _rule(rf"{_ALPHANUMERIC}+(?:\.{_ALPHANUMERIC}+)*\.{_FILE_TYPES}(?P<next>[\s.?!,])"),
        _rule(_COMPOUND),
        _rule(_HYPHENATED),
        _rule(rf"{_SLASHED_PART}(?:\\?/{_SLASHED_PART}){{1,2}}"),
        _rule(_COMPANY, lambda text: text.replace("&amp;", "&")),
        _rule(r"(?i:anti-|pro-|c\+\+|[cf]#|s&p-500|-[lr][rcs]b-)|[A-Z]*\$"),
        # Faces
        _rule(r"[<>]?[:;=][-o*']?[()DPdpO\\{@|\[\]](?P<next>[^A-Za-z0-9])", _name_brackets),
        _rule(r"[-^x=~<>']_[-^x=~<>']|\([-^x=~<>'][_.]?[-^x=~<>']\)", _name_brackets),
        # Punctuation and symbols
        _rule(r"[!?]{2,}|-{5,}|\*+|(?:\\\*){1,3}|#+|@+|_+|<<|>>|&#\d+;"),
        _rule(r"\.{3,}|-{2,4}|''|&(?:quot|apos|nbsp|[mn]dash);", _punctuation),
        _rule(r"[`\x91-\x94\xab\xbb\u2018\u2019\u201b-\u201d\u2039\u203a]{1,2}", _quotes),
        _rule("|".join(map(re.escape, _RENAMED)), _RENAMED.__getitem__),
        _rule(f"[{_SYMBOLS}]"),
    ]


_QUOTES = str.maketrans(
    dict.fromkeys("\x91\u2018\u201b\u2039", "`")
    | dict.fromkeys("\x92\u2019\u203a", "'")
    | dict.fromkeys("\x93\xab\u201c", "``")
    | dict.fromkeys("\x94\xbb\u201d", "''")
)


def _quotes(text: str) -> str:
    """Return the token for quotation marks, or "" for the marks that the toolkit drops.

    Two different quotation marks in a row make one token, which the toolkit does not drop.
    """
    plain = text.translate(_QUOTES)
    return "" if plain in ("`", "``", "'", "''") else plain


def lex(line: str, following: str = "") -> Iterator[str]:
    """Yield the tokens of a line, without punctuation. Rules may look ahead into `following`."""
    text, place = f"{line} {following} ", 0
    while place < len(line):
        if text[place] == " ":
            place += 1
        elif (word := _PLAIN_WORD.match(text, place)) and word[0].lower() not in _TWO_WORDS:
            yield word[0]
            place = word.end()
        else:
            token, place = _longest(text, place)
            if token := token.replace("\xad", "").replace(" ", NO_BREAK_SPACE):
                yield token


def _longest(text: str, place: int) -> tuple[str, int]:
    """The token at a place and where it ends. A character that no rule takes is passed over."""
    token, end, reach = "", place + 1, place
    for pattern, rewrite in _rules():
        if (match := pattern.match(text, place)) and match.end() > reach:
            reach = match.end()
            end = match.start("next") if pattern.groups else reach
            token = rewrite(text[place:end])
    return token, end


# A plain word with an optional full stop or comma, as at the end of most captions. Matching it
# first spares `lex` from trying every rule.
_WORD_AND_STOP = re.compile(r"([A-Za-z]{2,})[.,]?")
_ABBREVIATION = re.compile(
    f"{_BEFORE_NAMES}|{_AFTER_NAMES}|{_STATES_THAT_ARE_WORDS}|{_BEFORE_NUMBERS}"
)
# A fraction, a telephone number, a tag or an initial may run on past a space.
_OPEN_ENDED = re.compile(rf"(?:\d\)?|(?<![A-Za-z]{{2}})\.|{_BEFORE_NUMBERS}\.)$|<")


def lex_alone(chunk: str) -> list[str] | None:
    """The tokens of text between spaces, or None if they may depend on the text after it."""
    plain = _WORD_AND_STOP.fullmatch(chunk)
    if plain and plain[1].lower() not in _TWO_WORDS and not _ABBREVIATION.fullmatch(plain[1]):
        return [plain[1]]
    return None if chunk != "." and _OPEN_ENDED.search(chunk) else list(lex(chunk))
