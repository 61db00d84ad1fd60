"""What a model puts around its caption. Each `without_` function removes one kind of wrapping."""

import json
import re
from collections.abc import Sequence
from os.path import commonprefix

_FLAGS = re.IGNORECASE | re.DOTALL

_THOUGHT = r"(?:seed:)?(?:think|thinking|thought|thoughts|reasoning|analysis|reflection)"
_THOUGHTS_OPEN = (
    rf"<{_THOUGHT}>|◁think▷|\[think\]|<\|(?:begin_of_thought|start_thinking)\|>"
    r"|<\|channel\|?>(?:analysis|thought)|<unused94>"
)
_THOUGHTS_CLOSE = (
    rf"</{_THOUGHT}>|◁/think▷|\[/think\]|<\|(?:end_of_thought|end_thinking)\|>"
    r"|<\|channel\|>final<\|message\|>|assistantfinal|<channel\|>|<unused95>"
    r"|\[begin final response\]|\.\.\.done thinking\."
)
_THOUGHTS = re.compile(rf"(?:{_THOUGHTS_OPEN}).*?(?:{_THOUGHTS_CLOSE}|\Z)", _FLAGS)
# A chat template may open the thoughts itself, and then the answer only closes them.
_UNOPENED_THOUGHTS = re.compile(rf"\A.*(?:{_THOUGHTS_CLOSE})", _FLAGS)

_TAGGED = re.compile(
    r"<(answer|caption|conclusion|response|output|final_answer)>(?P<text>.*?)(?:</\1>|\Z)", _FLAGS
)
# A lead-in that ends in a colon may come before the fence, and a sign-off after it.
_FENCED = re.compile(
    r"(?:[^`]*:)?\s*```(?:\w+\n|(?:json|text|plaintext|markdown)\s)?(?P<text>[^`]*)(?:```[^`]*)?",
    _FLAGS,
)
_CAPTION_FIELDS = ("caption", "description", "text", "answer")

_USERS_TURN = re.compile(
    r"<\|(?:im_start|start_header_id)\|>(?:user|system)|<start_of_turn>user|\[INST\]"
    r"|<[|\uff5c](?:[Uu]ser|system)[|\uff5c]>|(?:### ?)?\b(?:USER|User|Human):|### ?Instruction:"
    r"|\AQuestion:(?=.* Answer:)|^(?:user|system)\n",
    re.MULTILINE,
)
_ASSISTANTS_TURN = re.compile(
    r"<\|im_start\|>assistant|<\|start_header_id\|>assistant<\|end_header_id\|>|\[/INST\]"
    r"|<start_of_turn>model|<[|\uff5c][Aa]ssistant[|\uff5c]>:?|### ?(?:Assistant|Response):"
    r"|^(?:assistant|model)\n|\A(?:ASSISTANT|Assistant):",
    re.MULTILINE,
)
# A caption may quote "Assistant:" or "Answer:", so these markers count only after a user's turn.
_REPLY = re.compile(rf"{_ASSISTANTS_TURN.pattern}|\b(?:ASSISTANT|Assistant|Answer):", re.MULTILINE)
_SYSTEM_PROMPT = re.compile(r"A chat between|You are|Below is|Give the following image")
# Decoding without special tokens leaves the roles' names, and a table may have lost the line breaks
# between them.
_BARE_TURNS = re.compile(r"(?:system\s.*?\s)?user\s.*?\s?(?:assistant|model)\s", re.DOTALL)
_INSTRUCTION = re.compile(
    r"(?:[\w ]{1,30}, )?(?:please |briefly )?"
    r"(?:describe|write|generate|provide|give|create|caption|what|can you)\b",
    re.IGNORECASE,
)
# The second alternative matches the task that PaliGemma is given, such as "caption en".
_WHOLE_PROMPT = re.compile(r".*(?:[.?:]\s|\n)|(?:caption|describe) [a-z]{2}\s", re.DOTALL)

_ENDS = (
    r"</s>|<(?:eos|end|eot|stop|end_of_\w+)>|(?-i:\[(?:EOS|END|END FINAL RESPONSE)\])"
    r"|<[|\uff5c](?:im_end|end|eot_id|return|end_?of_?text|end_of_turn|end▁of▁sentence)[|\uff5c]>"
    r"|\bend(?:of)?seq\b"
)
# The token for an unknown word is left in, because it stands for a word.
_CONTROLS = (
    r"<[|\uff5c](?!unk)[\w▁]+[|\uff5c]>|<(?:s|bos|sos|start|pad|image|start_of_\w+)>"
    r"|(?-i:\[(?:CLS|SEP|PAD|BOS|SOS|START)\])|\bstart(?:of)?seq\b"
)
_TOKEN = re.compile(f"{_ENDS}|{_CONTROLS}", _FLAGS)
_END = re.compile(_ENDS, _FLAGS)
# "bos" and "eos" count only as a pair, because either alone may be a word of the caption, as on a
# sign or a camera.
_BARE_TOKENS = re.compile(r"\s*[bs]os (?P<text>.*) eos\s*", _FLAGS)


def shared_prompt(answers: Sequence[str]) -> str:
    """Return the prompt with which most of these answers begin, or "" if there is none.

    A single answer cannot show that its first words are a prompt, but many answers that begin alike
    can.
    """
    for pattern in (_BARE_TURNS, _INSTRUCTION):
        echoing = [answer for answer in answers if pattern.match(answer)]
        if len(set(echoing)) > 1 and 2 * len(echoing) > len(answers):
            shared = commonprefix(echoing)  # noqa: RUF071 (these are no paths)
            found = _BARE_TURNS.match(shared) or _WHOLE_PROMPT.match(shared)
            return found[0] if found else ""
    return ""


def without_prompt(text: str, prompts: Sequence[str]) -> str:
    """Remove an echoed prompt. `prompts` are the prompts that the model may have been given."""
    echoed = (prompt for prompt in prompts if prompt.strip() and text.startswith(prompt))
    text = next((text.removeprefix(prompt) for prompt in echoed), text)
    asked = _USERS_TURN.search(text)
    if (
        asked
        and _has_words(opening := text[: asked.start()])
        and not _SYSTEM_PROMPT.search(opening)
    ):
        return text
    replies = (_REPLY if asked else _ASSISTANTS_TURN).finditer(text)
    answers = [answer for reply in replies if _has_words(answer := text[reply.end() :])]
    return answers[-1] if answers else text


def without_further_turns(text: str) -> str:
    """Cut off any further turns of a chat.

    A model that is not stopped after its answer goes on to write both sides of the chat.
    """
    asked = _USERS_TURN.search(text)
    is_a_chat = asked and _REPLY.search(text, asked.end())
    return text[: asked.start()] if asked and is_a_chat else text


def _has_words(text: str) -> bool:
    return bool(_TOKEN.sub("", text).strip())


def without_reasoning(text: str) -> str:
    return _UNOPENED_THOUGHTS.sub("", _THOUGHTS.sub("", text))


def without_tags(text: str) -> str:
    """Return the text inside answer tags. Of several tagged parts, the last is the answer."""
    return next((found["text"] for found in reversed([*_TAGGED.finditer(text)])), text)


def without_tokens(text: str) -> str:
    """Remove special tokens, and cut the text at the first end token that follows a word."""
    if bare := _BARE_TOKENS.fullmatch(text):
        return bare["text"]
    if not _TOKEN.search(text):
        return text
    parts = (_TOKEN.sub(" ", part) for part in _END.split(text))
    return next((part for part in parts if part.strip()), "")


def without_fence(text: str) -> str:
    return fenced["text"] if (fenced := _FENCED.fullmatch(text.strip())) else text


def without_record(text: str) -> str:
    """Return a JSON record's caption, if the record has a caption field or only one field."""
    try:
        record = json.loads(text) if text.lstrip().startswith("{") else {}
    except (ValueError, RecursionError):
        return text
    fields = {name.casefold(): value for name, value in record.items()}
    found = [fields[name] for name in _CAPTION_FIELDS if name in fields] or [*fields.values()]
    return found[0] if len(found) == 1 and isinstance(found[0], str) else text
