"""Whether a draft may be issued. People are paid to judge it, and it cannot change once issued."""

from pathlib import Path

from capstudy.data.results import read_results
from capstudy.data.stored import read_images
from capstudy.human.rounds import Round
from capstudy.study.plan import Plan


def current_draft(plan: Plan, name: str) -> Round | None:
    """Return a round's draft, provided that its settings, sample and captions are current."""
    if not (key := Path(plan.paths.draft_key(name))).exists():
        return None
    draft, sampling = Round.load(key.parent), plan.study.judged_sample
    tested = read_images(plan.paths.images(), "test")
    size = min(sampling.images, int((tested["digest"] != "").sum()))

    def unchanged(system: str, drafted: dict[str, str]) -> bool:
        path = Path(plan.paths.captions(system, "test"))
        present = read_results(path) if path.exists() else {}
        return len(drafted) == size and drafted.items() <= present.items()

    as_planned = (draft.key.settings, draft.key.sampling) == (plan.rounds[name], sampling)
    same_captions = all(
        unchanged(*system_captions) for system_captions in draft.key.captions.items()
    )
    return draft if as_planned and same_captions else None
