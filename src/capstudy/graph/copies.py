"""Finds the costly jobs that can copy their outputs from another job with the same key."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from capstudy.graph.keys import Job, Keys
from capstudy.store.paths import StudyPaths, stored_studies


def find_copies(jobs: Iterable[tuple[Keys, Job]]) -> dict[str, list[Path]]:
    """Map the first output of each job that need not run to the files that it can copy.

    Among equal jobs, the original is one that has finished, in this or any other stored study. If
    none has, the original is the job whose folder is least deeply nested in its study.
    """
    equal: dict[tuple[str, ...], list[tuple[Keys, Job]]] = defaultdict(list)
    planned = set()
    for keys, job in jobs:
        equal[job.key, *job.outputs_in_substudy].append((keys, job))
        planned.add(Path(keys.paths.folder).name)
    others = [Keys(StudyPaths(name)) for name in stored_studies() if name not in planned]
    copies: dict[str, list[Path]] = {}
    for group in equal.values():
        group.sort(key=lambda pair: pair[1].folder.count("/"))
        if to_do := [(keys, job) for keys, job in group if keys.state(job).kind != "done"]:
            at_the_top = replace(group[0][1], outputs=group[0][1].outputs_in_substudy)
            done = _finished([*group, *((keys, at_the_top) for keys in others)])
            keys, original = next(done, None) or to_do.pop(0)
            files = list(map(keys.file, original.outputs))
            copies |= {str(keys.file(job.outputs[0])): files for keys, job in to_do}
    return copies


def _finished(jobs: Sequence[tuple[Keys, Job]]) -> Iterator[tuple[Keys, Job]]:
    """Yield the jobs whose outputs all exist, with the right key and the recorded checksums."""
    for keys, job in jobs:
        is_there = all(keys.file(name).exists() for name in job.outputs)
        is_current = is_there and keys.record(job).get("key") == job.key
        if is_current and not any(keys.has_changed(job, name) for name in job.outputs):
            yield keys, job
