"""Whether a draft may be issued. People are paid to judge it, and it cannot change once issued."""

from pathlib import Path

from capstudy.data.results import read_results
from capstudy.data.sampling import sample_images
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
    return peoples_part(draft) if as_planned and same_captions else None


def peoples_part(draft: Round) -> Round:
    """Return a draft with only the images that people judge. A model may have judged more."""
    key = draft.key
    if not (key.settings.people and key.sampling):
        return draft
    images = sorted(next(iter(key.captions.values())))
    kept = {
        images[row]
        for row in sample_images(images, key.settings.people, key.sampling.seed, "people")
    }
    secrets = {
        item: secret
        for item, secret in key.items.items()
        if secret.expected or secret.image_id in kept
    }
    sheet = {
        name: [item for item in items if item.id in secrets] for name, items in draft.sheet.items()
    }
    shown = {item.photograph for items in sheet.values() for item in items}
    part = {
        "items": secrets,
        "captions": {
            system: {image: text for image, text in captions.items() if image in kept}
            for system, captions in key.captions.items()
        },
        "photographs": {name: path for name, path in key.photographs.items() if name in shown},
    }
    return Round(draft.folder, sheet, key.model_copy(update=part))
