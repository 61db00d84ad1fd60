"""Which item a judge gets next."""

import random
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from capstudy.human.rounds import Answer, Item, Round
from capstudy.study.human import ProtocolName

# An unanswered item is held for its judge this long. Then it may go to another.
HOLD_SECONDS = 15 * 60
# One of each so many screens is an attention check, until the judge has had them all.
SCREENS_A_CHECK = 6


class Assignment(NamedTuple):
    judge: str
    item: str
    assigned_at: float
    answer: str | None


def next_item(
    issued: Round,
    judge: str,
    protocol: ProtocolName,
    assignments: Sequence[Assignment],
    imported: Sequence[Answer],
    undoable: str | None,
    now: float,
) -> tuple[Item | None, int]:
    """The item, and how many screens this judge could still do, that one included.

    A dropped judge's answers do not count, so their items are assigned again. They are stopped only
    once the miss can no longer be undone, or stopping would tell them what to undo.
    """
    settings, checks = issued.key.settings, issued.checks(protocol)
    answers = [Answer(d.judge, d.item, tuple(d.answer.split())) for d in assignments if d.answer]
    if judge in issued.dropped(a for a in answers if (a.judge, a.item) != (judge, undoable)):
        return None, 0
    dropped = issued.dropped([*answers, *imported])
    counts = Counter(a.item for a in [*answers, *imported] if a.judge not in dropped)
    counts.update(
        d.item
        for d in assignments
        if not d.answer and d.judge != judge and now - d.assigned_at < HOLD_SECONDS
    )

    own = [assignment for assignment in assignments if assignment.judge == judge]
    seen = {issued.items[assignment.item][1].photograph for assignment in own}
    wanted = [
        i
        for i in issued.real(protocol)
        if counts[i.id] < settings.judgments and i.photograph not in seen
    ]
    unseen_checks = [item for item in checks if item.photograph not in seen]
    had = len(checks) - len(unseen_checks)
    owed = min(settings.checks - had, len(unseen_checks)) if len(own) > had or wanted else 0
    # An item left open is still theirs, unless others have completed it since.
    waiting = [
        issued.items[assignment.item][1]
        for assignment in own
        if not assignment.answer
        and (
            counts[assignment.item] < settings.judgments
            or issued.key.items[assignment.item].expected
        )
    ]
    left = len(waiting) + owed + len({item.photograph for item in wanted})

    chance = random.Random(f"{judge}/{len(own)}")
    due = had * SCREENS_A_CHECK + random.Random(f"{judge}/check/{had}").randrange(SCREENS_A_CHECK)
    if waiting:
        return waiting[0], left
    if owed and (len(own) >= due or not wanted):
        return chance.choice(unseen_checks), left
    fewest = min((counts[item.id] for item in wanted), default=0)
    return (chance.choice([i for i in wanted if counts[i.id] == fewest]) if wanted else None), left
