"""Whether a draft may be issued: people are paid for what it shows, and it cannot change after."""

from pathlib import Path

from capstudy.data.results import read_results
from capstudy.human.rounds import Round
from capstudy.study.plan import Plan


def current_draft(plan: Plan, name: str) -> Round | None:
    """A round's draft, if its settings, its sample and its captions are today's."""
    if not (key := Path(plan.paths.draft_key(name))).exists():
        return None
    draft, sampling = Round.load(key.parent), plan.study.judged_sample
    size = min(sampling.images, len(plan.images("test").ids))

    def unchanged(system: str, drafted: dict[str, str]) -> bool:
        path = Path(plan.paths.captions(system, "test"))
        present = read_results(path) if path.exists() else {}
        return len(drafted) == size and drafted.items() <= present.items()

    as_planned = (draft.key.settings, draft.key.sampling) == (plan.rounds[name], sampling)
    same_captions = all(unchanged(*own) for own in draft.key.captions.items())
    return draft if as_planned and same_captions else None
