"""Refusals and error messages in place of captions. They are recognised only in English."""

import re

_APOLOGY = r"(?:(?:i'm|i am) )?(?:so |very |really )?sorry|i apologi[sz]e|unfortunately|as an ai.*"
_INABILITY = (
    r"i(?: can'?t| cannot| can not| won't| will not| don't| do not"
    r"|(?:'m| am) (?:unable|not able|not allowed) to)(?: \w+ly)?"
    r"(?: (?:assist|help(?! \w+ing| but)|describe|identify|recogni[sz]e|provide|comply|fulfill?"
    r"|process|view|access|analy[sz]e|generate|create|caption|answer|comment|discuss|share"
    r"|continue|do (?:that|this)|know who|see images|have the ability)\b.*)?"
)
# People also write "I cannot see the image" of a dark picture, so the phrase counts as part of a
# refusal only after an apology.
_UNSEEN = r"i(?: can'?t| cannot| don't| do not|(?:'m| am) unable to) see (?:the|this|an|any) image"
_COURTESY = (
    r"(?:please|if you|let me know|feel free|is there anything|(?:could|can|would) you)\b.*"
    r"|(?:i|it|this|that)\b.*\b(?:if you|guidelines|polic(?:y|ies))\b.*"
    r"|i can (?:help|assist|describe (?:the|what|other|its))\b.*"
)
_DECLINING = re.compile(f"{_APOLOGY}|{_INABILITY}")
_NO_DESCRIPTION = re.compile(f"{_APOLOGY}|{_INABILITY}|{_UNSEEN}|{_COURTESY}")
_OPENING = re.compile(r"\W*(?:i\b|sorry|unfortunately|as an ai)", re.IGNORECASE)
_BETWEEN_CLAUSES = re.compile(
    r"[.!?;:]+|,? \b(?:(?<!help )but|however|though|although)\b,?|,(?= i\b)"
)

_ERROR = re.compile(
    r"\W*(?:(?:(?:api|http|server|request) )?(?:error|exception)"
    r"(?: code)?(?: \d{3})?(?:\W*$|\W?:|\])"
    r"|error \w+ing\b[^:]*:|\d{3} (?:client|server) error:|https?connectionpool\("
    r"|an error (?:has )?occurred(?:\W*$|:| while | during | \()|failed to (?:obtain|generate|get) "
    r"|traceback \(most recent call last\)|cuda (?:out of memory|error)"
    r"|rate limit (?:reached|exceeded)(?: for |\W*$)"
    r"|(?:\d{3}:? )?(?:request timed out|connection error|internal server error|too many requests"
    r"|bad gateway|service unavailable)\W*$"
    r"|(?-i:[\w.]*[a-zI](?:Error|Exception))[:(])",
    re.IGNORECASE,
)


def is_refusal(text: str) -> bool:
    """Whether an answer declines and says nothing else.

    An answer that goes on to describe the image is not a refusal.
    """
    if not _OPENING.match(text):
        return False
    plain = " ".join(text.lower().replace("\u2019", "'").split())
    clauses = [clause for part in _BETWEEN_CLAUSES.split(plain) if (clause := part.strip(' ,"'))]
    return bool(_DECLINING.fullmatch(clauses[0])) and all(map(_NO_DESCRIPTION.fullmatch, clauses))


def is_error_message(text: str) -> bool:
    """Whether a script stored the message of a failed request in place of an answer."""
    return bool(_ERROR.match(text))
