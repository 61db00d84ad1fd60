"""The checks on the names that a study file gives, before anything is built."""

from capstudy.errors import InputError
from capstudy.settings import check_name
from capstudy.systems.neural.settings import SELF_CRITICAL
from capstudy.systems.reranked.system import LENGTH
from capstudy.systems.settings import SystemSettings

# These two names have a meaning in every study, so a user cannot redefine them.
_RESERVED = (LENGTH, "human")


def check_names(study: SystemSettings) -> None:
    """Check the user's names. Each may hide a built-in name, but not another of the user's."""
    for name in study.variants:
        if name != (plain := name.removesuffix(SELF_CRITICAL)):
            raise InputError(f"variants.{name}: set these as variants.{plain}.self_critical")
        if name in _RESERVED:
            raise InputError(f"variants.{name}: that name is taken; choose another")
    taken = [*_RESERVED, *study.variants, *study.swept]
    for name in study.rerank.scorers:
        if "+" in name or name in taken:
            raise InputError(f"rerank.scorers: '{name}' is taken or has a +; choose another")
        check_name(name)
    taken += [*study.rerank.scorers, *(sweep.system for sweep in study.sweeps)]
    for name in (sweep.name for sweep in study.sweeps if sweep.name):
        if "+" in name or name.removesuffix(SELF_CRITICAL) in taken:
            raise InputError(f"sweeps: the name '{name}' is taken or has a +; choose another")
        taken.append(name)
    if len(set(study.systems)) < len(study.systems):
        raise InputError("systems: a system is named twice")
    # Names become files, and some file systems do not tell capitals from small letters.
    folded = {name.casefold() for name in (*taken, *study.own_systems)}
    for outside in study.outside:
        if outside.name.casefold() in folded:
            raise InputError(f"outside: the name '{outside.name}' is taken; choose a new one")
        check_name(outside.name)
        folded.add(outside.name.casefold())
