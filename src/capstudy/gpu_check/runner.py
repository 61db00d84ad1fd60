"""Running the steps in a process that is replaced after any failure, and recording each at once."""

import json
import logging
import multiprocessing
import os
import platform
import signal
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import torch

from capstudy.errors import InputError
from capstudy.gpu_check.agreement import CHECKS, Differences
from capstudy.gpu_check.stand_ins import StandIns
from capstudy.gpu_check.throughput import LEFT_OUT, STUDIES, Speed, compiled_training, work_of
from capstudy.store.atomic import write_text
from capstudy.store.memory import peak_mb
from capstudy.training.device import choose_device

RECORD, MINUTES = Path("gpu-check.json"), 7.5
# The share of the total time that one step may take, so that a hung step leaves time for others.
_SHARE_OF_A_STEP = 0.2
Step = Callable[[StandIns, torch.device], Differences | Speed]
Outcome = dict[str, Any]


def _perform(step: Step, stand_ins: StandIns, policy: str) -> Outcome:
    logging.disable(logging.WARNING)
    device = choose_device(policy, torch.get_num_threads())
    if on_gpu := device.type == "cuda":
        torch.cuda.reset_peak_memory_stats()
    found = step(stand_ins, device)
    if isinstance(found, Speed):
        peak = torch.cuda.max_memory_allocated() / 1e6 if on_gpu else peak_mb()
        return {"state": "ok", **found._asdict(), "peak_gb": peak / 1000}
    # A difference that is not a number fails.
    agrees = all(difference.found <= difference.allowed for difference in found.values())
    return {"state": "ok" if agrees else "FAIL", "differences": found}


def _machine(policy: str) -> dict[str, str]:
    on_gpu = choose_device(policy, torch.get_num_threads()).type == "cuda"
    name = torch.cuda.get_device_name() if on_gpu else f"{os.cpu_count()} cores of the CPU"
    return {"device": name, "torch": torch.__version__, "python": platform.python_version()}


class Worker:
    """Runs steps in a child process, which is replaced after any failure.

    After an error, a GPU may refuse all further work from the same process.
    """

    def __init__(self) -> None:
        self.pool: ProcessPoolExecutor | None = None

    def call(self, function: Callable[[], Outcome], seconds: float) -> Outcome:
        if not self.pool:
            self.pool = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))
            self.pid = self.pool.submit(os.getpid).result()
        try:
            return self.pool.submit(function).result(seconds)
        except Exception as error:
            if timed_out := isinstance(error, TimeoutError):
                os.kill(self.pid, signal.SIGKILL)
            self.close()
            cause = f"It took over {seconds:.0f} s." if timed_out else str(error).strip()
            where = {"traceback": str(error.__cause__)} if error.__cause__ else {}
            kind = "" if timed_out or isinstance(error, InputError) else f"{type(error).__name__}: "
            return {"state": "FAIL", "error": kind + cause, **where}

    def close(self) -> None:
        if self.pool:
            self.pool.shutdown()
        self.pool = None


def _line(name: str, outcome: Outcome) -> str:
    if "differences" in outcome:
        compared = outcome["differences"].items()
        said = "; ".join(
            f"{what} {difference.found:.2g} (at most {difference.allowed:g})"
            for what, difference in compared
        )
    elif "per_second" in outcome:
        said = "{per_second:,.1f} {unit} a second, in {peak_gb:.1f} GB".format_map(outcome)
        said += "" if outcome["waits"] is None else f", with {outcome['waits']:.2f} waits a step"
    else:
        said = outcome.get("error", "There was no time left.").partition("\n")[0]
    return f"{outcome['state']:5}{name}: {said}"


def _steps(stand_ins: StandIns) -> Iterator[tuple[str, Step]]:
    yield from CHECKS.items()
    for study in STUDIES:
        yield from ((f"{study}: {work.name}", work.measure) for work in work_of(study, stand_ins))
    yield "coco-today: transformer, training with CAPSTUDY_COMPILE=1", compiled_training


def projected_hours(steps: dict[str, Outcome], stand_ins: StandIns) -> dict[str, dict[str, float]]:
    """Return the hours of each kind of work, for the studies whose work was all measured."""
    hours = {}
    for study in STUDIES:
        amounts = {work.name: work.amount for work in work_of(study, stand_ins)}
        speeds = {name: steps.get(f"{study}: {name}", {}).get("per_second", 0) for name in amounts}
        if all(speeds.values()):
            hours[study] = {name: amounts[name] / speeds[name] / 3600 for name in amounts}
    return hours


def check_gpu(
    out: Path = RECORD,
    device: str = "gpu",
    small: bool = False,
    minutes: float = MINUTES,
    only: str = "",
) -> bool:
    """Run, print and record each step. Return True if all of them ran and passed."""
    deadline, worker, steps = time.monotonic() + 60 * minutes, Worker(), dict[str, Outcome]()
    record = worker.call(partial(_machine, device), 120)
    if "error" in record:
        print(_line("device", record))
        return False
    print("{device}, with torch {torch} on Python {python}".format_map(record), flush=True)
    record |= {"small": small, "steps": steps}
    with TemporaryDirectory() as folder:
        stand_ins = StandIns(Path(folder), small)
        for name, step in (named_step for named_step in _steps(stand_ins) if only in named_step[0]):
            started, outcome = time.monotonic(), Outcome(state="skip")
            if (left := deadline - started) > 0:
                seconds = min(left, 60 * minutes * _SHARE_OF_A_STEP)
                outcome = worker.call(partial(_perform, step, stand_ins, device), seconds)
            steps[name] = outcome | {"seconds": time.monotonic() - started}
            print(_line(name, outcome), flush=True)
            write_text(out, json.dumps(record, indent=1))
        worker.close()
        record["hours"] = projected_hours(steps, stand_ins)
    write_text(out, json.dumps(record, indent=1))
    for study, hours in record["hours"].items():
        print(f"{study}: {sum(hours.values()):.1f} hours{' for these shrunken models' * small}")
    passed = sum(outcome["state"] == "ok" for outcome in steps.values())
    print(*[LEFT_OUT] * bool(record["hours"]), f"{passed} of {len(steps)} steps passed. See {out}.")
    return 0 < passed == len(steps)
