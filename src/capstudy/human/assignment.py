"""A round's judges and the work that is left: who gets a seat, which item comes next, who stops.

All of it is in memory, so that no step takes longer as the round's answers grow.
"""

import random
import secrets
import time
from collections.abc import Iterable, Sequence
from math import ceil
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from capstudy.human.demand import Demand
from capstudy.human.judges import Assignment, Judge
from capstudy.human.rounds import Answer, Item, Round
from capstudy.study.human import CrowdSettings, Ending, ProtocolName

# A judge who is silent for this long has left, and what was held for them may go to others.
HOLD_SECONDS = 15 * 60
# No answer counts before its photograph has been visible for this long: a double click is shorter.
LOOK_SECONDS = 0.5
# One of each so many screens is an attention check, until the judge has had them all.
SCREENS_A_CHECK = 6


class Progress(NamedTuple):
    """With neither an item nor an ending, the judge has yet to consent."""

    item: Item | None
    answered: int
    left: int
    undoable: str | None
    ending: Ending | None


class Pool:
    def __init__(
        self,
        issued: Round,
        judges: Iterable[Judge],
        imported: Sequence[Answer],
        properties: dict[str, str],
    ) -> None:
        self.round, self.properties = issued, properties
        self.judges = {judge.token: judge for judge in judges}
        self.participants = {
            own.participant: own for own in self.judges.values() if own.participant
        }
        self.demand = {protocol: Demand(issued, protocol) for protocol in issued.sheet}
        # What the store has yet to write.
        self.changed: list[Judge | Assignment] = []
        # The judges who are at work, and the items that are held for each.
        self.present: dict[Judge, list[str]] = {}
        counted = [answer.item for answer in issued.counted(imported)]
        for demand in self.demand.values():
            demand.count(counted)
        for judge in self.judges.values():
            demand, answers = self.demand[judge.protocol], judge.answers()
            kept = issued.trusted(answers) if judge.ending == "stopped" else answers
            demand.count(answer.item for answer in kept)
        # Of two judges who have one item open, it is on the screen of the one who was here last.
        for judge in sorted(self.judges.values(), key=lambda own: -(own.active or 0)):
            if judge.active and not judge.ending:
                self._hold(judge, self._waiting(judge))
        self._release_absent()

    def secret(self, name: str) -> str:
        """The round's `join` or `owner` secret, which is made when it is first asked for."""
        return self.properties.setdefault(name, secrets.token_urlsafe(16))

    @property
    def crowd(self) -> CrowdSettings | None:
        """The settings with which the round was last served to a crowd."""
        stored = self.properties.get("crowd")
        return CrowdSettings.model_validate_json(stored) if stored else None

    def invited(self, protocol: ProtocolName) -> list[Judge]:
        """The judges who have links of their own."""
        everyone = self.judges.values()
        return [own for own in everyone if own.protocol == protocol and not own.participant]

    def invite(self, protocol: ProtocolName, count: int) -> list[Judge]:
        """Those judges, with new ones if there are fewer than `count`."""
        for number in range(len(self.invited(protocol)) + 1, count + 1):
            self._seat(f"{protocol}-judge-{number}", protocol)
        return self.invited(protocol)

    def links_lacking(self, protocol: ProtocolName, absent_return: bool = True) -> int:
        """How many more judges it takes to finish, if those with links do all that they can."""
        demand = self.demand[protocol]
        lacking = demand.missing_by_row()
        for judge in self.invited(protocol):
            if judge.ending or (judge.active and judge not in self.present and not absent_return):
                continue
            lacking -= 1
            for own in judge.assignments.values():
                if (place := demand.places.get(own.item)) and (
                    own.answer or demand.is_complete(own.item)
                ):
                    lacking[place[0]] += 1
        return max(0, int(lacking.max()))

    def participants_needed(self, protocol: ProtocolName, crowd: CrowdSettings) -> int:
        """To finish, besides those at work. Each judgment of one photograph takes another."""
        missing = self.demand[protocol].missing_by_row()
        at_work = [own for own in self.present if own.protocol == protocol and own.participant]
        unpromised = int(missing.sum()) - sum(map(self._share_left, at_work))
        return max(0, ceil(unpromised / crowd.screens(protocol)), int(missing.max()) - len(at_work))

    def seats(self, crowd: CrowdSettings) -> int:
        """By default there is room for half of all participants to leave or be stopped."""
        issued = self.round
        return crowd.seats or 10 + 2 * sum(
            max(ceil(issued.needed(own) / crowd.screens(own)), issued.fewest_judges(own))
            for own in issued.sheet
        )

    def join(
        self, crowd: CrowdSettings, participant: str, study: str | None, session: str | None
    ) -> Judge | None:
        """The participant's seat. A newcomer gets none if others can do all the work."""
        self._release_absent()
        if not (judge := self.participants.get(participant)):
            needed = {own: self.participants_needed(own, crowd) for own in self.demand}
            protocol = max(needed, key=needed.__getitem__)
            if not needed[protocol] or len(self.participants) >= self.seats(crowd):
                return None
            judge = self._seat(f"{protocol}-crowd-{len(self.participants) + 1}", protocol)
            judge.participant, judge.share = participant, crowd.screens(protocol)
            judge.active = judge.joined = time.time()
            self.participants[participant] = judge
            self._hold(judge, [])
        if not judge.ending:
            judge.study, judge.session = study or judge.study, session or judge.session
            self.changed.append(judge)
        return judge

    def consent(self, judge: Judge, agreed: bool) -> None:
        if judge.participant and not (judge.consented or judge.ending):
            if agreed:
                judge.consented = time.time()
                self.changed.append(judge)
            else:
                self._end(judge, "declined")

    def progress(self, judge: Judge) -> Progress:
        """The judge's open item, assigning one if there is none."""
        self._release_absent()
        answered = sum(own.answer is not None for own in judge.assignments.values())
        item, left = None, 0
        if not judge.ending:
            judge.active = time.time()
            self.changed.append(judge)
            self._hold(judge, [])
            if judge.participant and not judge.consented:
                return Progress(None, 0, 0, None, None)
            left = self.left(judge)
            # A miss stops them once it can no longer be undone. Stopping them sooner would take
            # the chance to correct a slip, and warning them would tell them what to undo.
            if self._fails(judge) and (not left or self._fails(judge, but=judge.undoable)):
                self._end(judge, "stopped")
            elif left:
                item = self._assign(judge)
            elif judge.participant:
                self._end(judge, "finished" if answered else "full")
        if item:
            return Progress(item, answered, left, judge.undoable, None)
        ending = judge.ending or ("finished" if answered else "full")
        return Progress(None, answered, 0, judge.undoable, ending)

    def record(self, judge: Judge, item: str, choices: tuple[str, ...], seconds: float) -> bool:
        """Whether this answer now stands. It may be sent twice. Another changes nothing.

        `seconds` is the page's measure.
        """
        if not (own := self._assignment(judge, item)):
            return False
        if own.answer or judge.ending:
            return own.answer == " ".join(choices)
        now, demand = time.time(), self.demand[judge.protocol]
        if seconds < LOOK_SECONDS or (judge.participant and now - own.dealt < LOOK_SECONDS):
            return False
        own.answer, own.answered = " ".join(choices), now
        own.seconds = seconds
        own.late = demand.is_complete(item)
        demand.count([] if own.late else [item])
        judge.undoable = item
        self.changed += [judge, own]
        return True

    def undo(self, judge: Judge, item: str) -> None:
        """Take back the judge's last answer, if it was to this item."""
        self._release_absent()
        if judge.undoable == item and (own := self._assignment(judge, item)):
            self.demand[judge.protocol].count([] if own.late else [item], -1)
            judge.undoable = own.answer = own.answered = own.seconds = None
            own.dealt, own.late = time.time(), False
            self.changed += [judge, own]

    def left(self, judge: Judge) -> int:
        """How many screens this judge could still do, with the checks that they are owed."""
        return sum(self._outlook(judge))

    def _outlook(self, judge: Judge) -> tuple[int, int, int]:
        """The screens that are open for the judge, the checks that they are owed, and the rest."""
        demand, waiting = self.demand[judge.protocol], self._waiting(judge)
        fresh = int(np.count_nonzero(demand.free_by_row(judge.assignments)))
        if judge.share:
            fresh = min(fresh, self._share_left(judge) - sum(i in demand.places for i in waiting))
        had = sum(check.photograph in judge.assignments for check in demand.checks)
        owed = min(self.round.key.settings.checks, len(demand.checks)) - had
        return len(waiting), owed if fresh > 0 or len(judge.assignments) > had else 0, max(0, fresh)

    def _assign(self, judge: Judge) -> Item:
        if not (waiting := self._waiting(judge)):
            item = self._choose(judge)
            own = Assignment(judge.name, item.id, item.photograph, time.time())
            judge.assignments[item.photograph], waiting = own, [item.id]
            self.changed.append(own)
        self._hold(judge, waiting)
        return self.round.items[waiting[0]][1]

    def _choose(self, judge: Judge) -> Item:
        demand, (_, owed, fresh) = self.demand[judge.protocol], self._outlook(judge)
        chance = random.Random(f"{judge.name}/{len(judge.assignments)}")
        unseen = [check for check in demand.checks if check.photograph not in judge.assignments]
        had = len(demand.checks) - len(unseen)
        # A participant's first check comes early, and the others are spread over their share.
        apart = judge.share // (had + owed) + 1 if judge.share and had else SCREENS_A_CHECK
        due = had * apart + random.Random(f"{judge.name}/check/{had}").randrange(apart)
        if owed and (len(judge.assignments) >= due or not fresh):
            return chance.choice(unseen)
        # The photograph that needs the most judges goes first, so that the fewest can finish.
        row = _random_argmax(demand.free_by_row(judge.assignments), chance)
        return demand.items[row][_random_argmax(demand.free[row], chance)]

    def _waiting(self, judge: Judge) -> list[str]:
        """The judge's open items, the latest first, less those that others have taken since."""
        held, demand = self.present.get(judge, ()), self.demand[judge.protocol]
        unanswered = [own for own in judge.assignments.values() if not own.answer]
        unanswered.sort(key=lambda own: -own.dealt)
        return [own.item for own in unanswered if own.item in held or demand.is_free(own.item)]

    def _share_left(self, judge: Judge) -> int:
        rows, given = self.demand[judge.protocol].rows, judge.assignments.values()
        return (judge.share or 0) - sum(1 for own in given if own.answer and own.photograph in rows)

    def _assignment(self, judge: Judge, item: str) -> Assignment | None:
        known = self.round.items.get(item)
        own = known and judge.assignments.get(known[1].photograph)
        return own if own and own.item == item else None

    def _fails(self, judge: Judge, but: str | None = None) -> bool:
        met = (judge.assignments.get(own.photograph) for own in self.demand[judge.protocol].checks)
        answers = [own.as_answer() for own in met if own and own.answer and own.item != but]
        return bool(self.round.dropped(answers))

    def _seat(self, name: str, protocol: ProtocolName) -> Judge:
        judge = Judge(name, secrets.token_urlsafe(16), protocol)
        self.judges[judge.token] = judge
        self.changed.append(judge)
        return judge

    def _hold(self, judge: Judge, items: list[str] | None) -> None:
        """Hold these for the judge in place of what was held. None is for a judge who has gone."""
        demand = self.demand[judge.protocol]
        demand.hold(self.present.pop(judge, ()), -1)
        if items is not None:
            demand.hold(items)
            self.present[judge] = items

    def _release_absent(self) -> None:
        earliest = time.time() - HOLD_SECONDS
        for judge in [own for own in self.present if (own.active or 0) <= earliest]:
            self._hold(judge, None)
            if self._fails(judge):
                self._end(judge, "stopped")

    def _end(self, judge: Judge, ending: Ending) -> None:
        """What a stopped judge's answers no longer settle goes back to the pool."""
        demand, answers = self.demand[judge.protocol], judge.answers()
        void = set(answers) - set(self.round.trusted(answers))
        demand.count((answer.item for answer in void), -1)
        judge.ending, judge.undoable = ending, None
        self._hold(judge, None)
        self.changed.append(judge)


def _random_argmax(counts: NDArray[np.int_], chance: random.Random) -> int:
    places = np.flatnonzero(counts == counts.max())
    return int(places[chance.randrange(len(places))])
