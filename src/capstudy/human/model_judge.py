"""Puts a round's items to a model, in the words that people are given, and counts its votes."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from capstudy.asking.answers import Answer as ModelAnswer
from capstudy.asking.answers import Question
from capstudy.asking.model import AskedModel
from capstudy.asking.numbers import DATA_ONLY, number_in, quoted
from capstudy.data.photographs import picture_digests
from capstudy.human.model_judgments import Conduct, ModelJudgments
from capstudy.human.protocols import PROTOCOLS
from capstudy.human.rounds import Answer, Item, Round
from capstudy.human.sets import MOST_CHECKS
from capstudy.human.summary import outline
from capstudy.human.tally import Tally, votes_of
from capstudy.study.human import ProtocolName, RoundSettings

_MODEL = "model"
_SWAPPED = {"first": "second", "second": "first", "equal": "equal"}


def most_questions(settings: RoundSettings, images: int) -> int:
    """Return the most questions that a round of so many images puts to a model."""
    each = {"pairwise": 2, "m1": len(settings.systems or ()), "m2": 1}
    checks = MOST_CHECKS if settings.checks else 0
    return sum(
        each[protocol] * (images * len(settings.screens(protocol)) + checks)
        for protocol in set(settings.protocols)
    )


def prompts_of(name: ProtocolName, item: Item) -> Iterator[str]:
    """Yield an item's prompts: a pair in each order, or one for each caption that is rated."""
    protocol = PROTOCOLS[name]
    choices = "\n".join(f"{n}: {label}" for n, label in enumerate(protocol.choices.values(), 1))
    written = "\n".join(map(quoted, item.references))
    for captions in [item.captions, item.captions[::-1]] if name == "pairwise" else [item.captions]:
        labels = _labels(name, len(captions))
        shown = "\n".join(map("{}: {}".format, labels, map(quoted, captions)))
        for label in labels if protocol.each_caption else [""]:
            parts = [
                " ".join([*protocol.instructions, DATA_ONLY]),
                written and f"People wrote:\n{written}",
                shown,
                protocol.question + f" Answer for {label} alone." * bool(label),
                choices,
                "Begin your answer with the number of your choice.",
            ]
            yield "\n\n".join(filter(None, parts))


def _labels(name: ProtocolName, count: int) -> list[str]:
    """Name the captions without numbers, which would be taken for answers."""
    if name == "pairwise":
        return ["The first caption", "The second caption"]
    return [f"Caption {chr(ord('A') + at)}" for at in range(count)]


def answer_round(draft: Round, root: Path, model: AskedModel, device: str) -> ModelJudgments:
    """Have a model answer every item of a round. `root` is the folder of the data."""
    files = {name: root / path for name, path in draft.key.photographs.items()}
    digests = dict(zip(files, picture_digests(list(files.values())), strict=True))
    asked = [
        (item.id, Question(files[item.photograph], digests[item.photograph], prompt))
        for protocol, item in draft.items.values()
        for prompt in prompts_of(protocol, item)
    ]
    questions, choices = [question for _, question in asked], defaultdict(list)

    def choice(at: int, answer: ModelAnswer) -> str:
        options = dict[float, str](enumerate(PROTOCOLS[draft.items[asked[at][0]][0]].choices, 1))
        found = number_in(answer, 1, len(options))
        return options.get(found.number, "") if found else ""

    given = model.answers_after_trial(questions, device, lambda *each: bool(choice(*each)))
    for at, answer in enumerate(given):
        choices[asked[at][0]].append(choice(at, answer))
    answers = {protocol: _answers(draft, protocol, choices) for protocol in draft.sheet}
    tallies = {protocol: _tally(draft, protocol, answers[protocol]) for protocol in draft.sheet}
    return ModelJudgments(
        model=model.settings.model,
        images=list(next(iter(draft.key.captions.values()))),
        summary=outline(draft).model_copy(
            update={"tallies": tallies, "current": list(draft.key.captions)}
        ),
        conduct={protocol: _conduct(draft, protocol, answers[protocol]) for protocol in answers},
    )


def _answers(
    draft: Round, protocol: ProtocolName, choices: Mapping[str, Sequence[str]]
) -> dict[str, list[Answer]]:
    """Return the answers to each item whose every choice was read, as if in the sheet's order.

    A pair has two answers. One order alone would bring in the model's taste for a position.
    """
    answers = {}
    for item in (item for item in draft.sheet[protocol] if all(choices[item.id])):
        given = choices[item.id]
        orders = [given[:1], [_SWAPPED[given[1]]]] if protocol == "pairwise" else [given]
        answers[item.id] = [Answer(_MODEL, item.id, tuple(order)) for order in orders]
    return answers


def _tally(draft: Round, protocol: ProtocolName, answers: Mapping[str, list[Answer]]) -> Tally:
    votes: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    answered = [item.id for item in draft.real(protocol) if item.id in answers]
    for answer in (answer for item_id in answered for answer in answers[item_id]):
        for author, vote in votes_of(draft, answer):
            votes[author][draft.key.items[answer.item].image_id].append(vote)
    name, needed = f"{draft.name}, {protocol}", len(draft.real(protocol))
    return Tally(name, needed, dict(votes), len(answered), judges=1, dropped=[], repeats=0)


def _conduct(draft: Round, protocol: ProtocolName, answers: Mapping[str, list[Answer]]) -> Conduct:
    real = [item for item in draft.real(protocol) if item.id in answers]
    # A check that got no readable answer is missed.
    checks = [
        answer
        for item in draft.checks(protocol)
        for answer in answers.get(item.id, [Answer(_MODEL, item.id, ())])
    ]
    pairs = Counter[str]()
    for item in real if protocol == "pairwise" else ():
        chosen = [answer.choices[0] for answer in answers[item.id]]
        pairs["changed"] += chosen[0] != chosen[1]
        if (first := len(item.captions[0])) != (second := len(item.captions[1])):
            pairs["chose"] += sum(choice != "equal" for choice in chosen)
            pairs["chose_longer"] += chosen.count("first" if first > second else "second")
    return Conduct(
        items=len(draft.real(protocol)),
        unread=len(draft.real(protocol)) - len(real),
        checks=len(checks),
        missed=sum(map(draft.misses, checks)),
        is_dropped=bool(draft.dropped(checks)),
        **pairs,
    )
