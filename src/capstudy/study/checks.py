"""What must hold between the blocks of a study file. A fault is a ValueError with its place."""

import re
from typing import TYPE_CHECKING

from capstudy.errors import suggestion
from capstudy.systems.neural.architectures import ATTENTION, NEURAL, SELF_CRITICAL, SYSTEMS

if TYPE_CHECKING:
    from capstudy.study.model import Study

# Names become folders and wildcards, where a comma, a space or a slash would go wrong.
NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_+.-]*")


def check(study: "Study") -> None:
    for each in (_names, _sweeps, _submission, _rounds, _image_vectors):
        each(study)


def _names(study: "Study") -> None:
    known = list(dict.fromkeys([*SYSTEMS, *study.variants]))
    neural = [name for name in known if study.base(name) in NEURAL]
    tuned = [name + SELF_CRITICAL for name in neural]
    _scorers(study, [*known, *tuned])
    for name in study.variants:
        if name not in neural or (name in SYSTEMS and study.base(name) != name):
            raise ValueError(
                f"variants.{name}: name a neural system, or a new name with a `system` key; "
                + suggestion(study.base(name), NEURAL)
            )
        study.variant(name)
    combined = [name for name in study.systems if len(study.parts(name)) > 1]
    for name in combined:
        _combination(study, name, [*neural, *tuned])
    for key, names, plain, others in [
        ("systems", study.systems, known, [*tuned, *combined]),
        ("beam_sweep.systems", study.beam_sweep.systems, neural, tuned),
        ("sweeps", tuple(sweep.system for sweep in study.sweeps), neural, tuned),
    ]:
        for name in names:
            if name not in (*plain, *others):
                near = suggestion(name, tuned if "critic" in name else plain)
                raise ValueError(f"{key}: '{name}' cannot be used; {near}")
    if len(set(study.systems)) < len(study.systems):
        raise ValueError("systems: a system is named twice")
    for name in study.neural:
        if not NAME.fullmatch(name):
            raise ValueError(f"'{name}' names a folder: use letters, digits and _ + . - only")


def _scorers(study: "Study", systems: list[str]) -> None:
    for name in study.variants:
        if name.endswith(SELF_CRITICAL):
            raise ValueError(
                f"variants.{name}: give its settings as "
                f"variants.{name.removesuffix(SELF_CRITICAL)}.self_critical"
            )
        if name in ("dmsm", "length", "human"):
            raise ValueError(f"variants.{name}: that name is taken; choose another")
    for name in study.rerank.scorers:
        if name in (*systems, *study.swept, "dmsm", "length"):
            raise ValueError(f"rerank.scorers: '{name}' is taken; choose another name")
        if "+" in name or not NAME.fullmatch(name):
            raise ValueError(f"rerank.scorers: '{name}': use letters, digits and _ . - only")


def _combination(study: "Study", name: str, neural: list[str]) -> None:
    lists, *scorers = study.parts(name)
    # An oracle has read the references, those of the test split too.
    fair = [model for model in neural if "oracle" not in NEURAL[study.base(model)][1]]
    listing = ["d-me", *(model for model in neural if study.base(model) == "d-lstm")]
    if scorers == ["length"]:
        parts = [(lists, ["d-me", *fair])]
    else:
        scoring = ["dmsm", *study.rerank.scorers, *fair]
        parts = [(lists, listing), *((scorer, scoring) for scorer in scorers)]
    for part, allowed in parts:
        if part not in allowed:
            raise ValueError(
                f"systems: in '{name}', '{part}' cannot be used; {suggestion(part, allowed)}"
            )
    if len({lists, *scorers}) <= len(scorers):
        raise ValueError(f"systems: '{name}' names a model twice")


def _sweeps(study: "Study") -> None:
    """A sweep over a setting that has no effect would train one model many times."""
    for name, (sweep, _) in study.swept.items():
        model, block = study.neural[name], sweep.setting.partition(".")[0]
        of_stage = block == "self_critical" if model.start else block != "self_critical"
        read = [f"attention.{key}" for key in ATTENTION.get(model.system, ())]
        unused = block == "n_best" or (block == "attention" and sweep.setting not in read)
        if unused or not (of_stage or block == "search"):
            raise ValueError(f"sweeps: {sweep.setting} is no setting of {sweep.system}'s training")


def _submission(study: "Study") -> None:
    if study.submission and (wanted := study.submission.system) not in study.portable:
        raise ValueError(
            f"submission.system: '{wanted}' cannot caption new photographs here; "
            f"{suggestion(wanted, study.portable)}"
        )


def _rounds(study: "Study") -> None:
    known = [*study.systems, *(system.name for system in study.outside)]
    for name, settings in study.human.rounds.items():
        if not NAME.fullmatch(name):
            raise ValueError(
                f"human.rounds: '{name}' names a folder: use letters, digits and _ + . - only"
            )
        for system in (settings and settings.systems) or ():
            if system not in known:
                raise ValueError(
                    f"human.rounds.{name}: the study has no '{system}'; {suggestion(system, known)}"
                )


def _image_vectors(study: "Study") -> None:
    wanted = {
        study.image_vector,
        study.dmsm.image_vector if study.uses_dmsm else None,
        *(model.settings.image_vector for model in study.neural.values()),
    }
    if "fine-tuned" in wanted and study.detector.mode != "fine-tuned":
        raise ValueError("image_vector: fine-tuned needs detector.mode: fine-tuned")
