"""What is stored of a judge of the judging page, and of each item that they were assigned."""

from dataclasses import dataclass, field

from capstudy.human.rounds import Answer
from capstudy.study.human import Ending, ProtocolName


@dataclass(slots=True, eq=False)
class Assignment:
    judge: str
    item: str
    photograph: str
    dealt: float
    answer: str | None = None
    answered: float | None = None
    # How long the photograph was visible.
    seconds: float | None = None
    # Whether other judges had completed the item before this answer. A late answer does not count.
    late: bool = False

    def as_answer(self) -> Answer:
        return Answer(self.judge, self.item, tuple((self.answer or "").split()))


@dataclass(slots=True, eq=False)
class Judge:
    name: str
    token: str
    protocol: ProtocolName
    # The item of the judge's last answer, while that answer can be taken back.
    undoable: str | None = None
    # The time of the judge's last request.
    active: float | None = None
    # An ending is final. The only ending of an invited judge is `stopped`, since more work may
    # become free for them.
    ending: Ending | None = None
    # These fields are for a participant, who came by the crowd's link: the platform's ids, the
    # number of screens to do, and the times of joining and consent.
    participant: str | None = None
    study: str | None = None
    session: str | None = None
    share: int | None = None
    joined: float | None = None
    consented: float | None = None
    # The judge's assignments, by photograph.
    assignments: dict[str, Assignment] = field(default_factory=dict)

    def answers(self) -> list[Answer]:
        """Return the judge's answers in the order given, without the late answers."""
        given = sorted(self.assignments.values(), key=lambda assignment: assignment.answered or 0)
        return [
            assignment.as_answer()
            for assignment in given
            if assignment.answer and not assignment.late
        ]
