"""Runs the COCO toolkit's Java programs so that they either answer or fail with a reason."""

import os
import re
import shutil
import subprocess
import tempfile
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, NoReturn

from capstudy.errors import InputError
from capstudy.store.atomic import StrPath

# The jars read and write numbers and text in the JVM's default locale.
_NEUTRAL_LOCALE = ("-Dfile.encoding=UTF-8", "-Duser.language=en", "-Duser.country=US")
_START_SECONDS = 120
_MESSAGE_BYTES = 20_000


class Java:
    """A Java installation, which is started once to check that it works.

    `program` is Java's executable or home folder. By default it is the `java` on PATH.
    """

    def __init__(self, program: StrPath | None = None) -> None:
        if program and Path(program).is_dir():
            program = Path(program, "bin", "java")
        found = shutil.which(program or "java")
        if not found:
            where = f"at {program}" if program else "on PATH"
            raise InputError(
                f"The official scorers and SPICE need Java, and there is none {where}. "
                "Install it, for example: conda install -c conda-forge openjdk=8"
            )
        self.program = Path(found).absolute()
        with self._started("Java", ["-version"], _START_SECONDS) as run:
            run.finish("")
            version = re.search(r'version "(?:1\.)?(\d+)', run.messages())
        self.version = int(version[1]) if version else None

    def run(self, name: str, arguments: Sequence[StrPath], seconds: float, text: str = "") -> str:
        """Give a program its whole input, and return its output."""
        with self._started(name, arguments, seconds) as run:
            return run.finish(text)

    @contextmanager
    def converse(
        self, name: str, arguments: Sequence[StrPath], seconds: float
    ) -> Iterator[Callable[[str, int], list[list[float]]]]:
        """Yield a function that sends a line and reads some lines of numbers in reply."""
        with self._started(name, arguments, seconds) as run:
            yield run.ask

    @contextmanager
    def _started(self, name: str, arguments: Sequence[StrPath], seconds: float) -> Iterator["_Run"]:
        environment = dict(os.environ)
        if overrides := environment.get("_JAVA_OPTIONS"):  # these outrank the command line
            environment["_JAVA_OPTIONS"] = " ".join([overrides, *_NEUTRAL_LOCALE])
        with tempfile.TemporaryFile() as errors:
            try:
                process = subprocess.Popen(
                    [self.program, *_NEUTRAL_LOCALE, *arguments],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    stderr=errors,
                    env=environment,
                    encoding="utf-8",
                    errors="replace",
                )
            except OSError as error:
                raise InputError(f"{self.program} could not be run: {error.strerror}.") from error
            run = _Run(name, process, errors, seconds)
            try:
                yield run
            finally:
                run.close()


class _Run:
    """A process with a deadline. Killing it ends any read or write that waits on it."""

    def __init__(
        self, name: str, process: "subprocess.Popen[str]", errors: IO[bytes], seconds: float
    ) -> None:
        assert process.stdin is not None
        assert process.stdout is not None
        self._name, self._process, self._errors, self._seconds = name, process, errors, seconds
        self._input, self._output = process.stdin, process.stdout
        self._overdue = False
        self._deadline = threading.Timer(seconds, self._give_up)
        self._deadline.start()

    def finish(self, text: str) -> str:
        output, _ = self._process.communicate(text)
        if self._process.returncode:
            self._fail(output)
        return output

    def ask(self, line: str, replies: int) -> list[list[float]]:
        with suppress(BrokenPipeError):  # If Java has died, the empty reply below reports it.
            self._input.write(line + "\n")
            self._input.flush()
        numbers = []
        for _ in range(replies):
            reply = self._output.readline()
            if not reply.endswith("\n"):
                self._process.wait()
                self._fail(reply)
            try:
                numbers.append([float(number) for number in reply.strip().split(" ")])
            except ValueError:
                self._fail(reply)
        return numbers

    def messages(self) -> str:
        self._errors.seek(max(0, self._errors.seek(0, os.SEEK_END) - _MESSAGE_BYTES))
        return self._errors.read().decode(errors="replace")

    def close(self) -> None:
        self._deadline.cancel()
        self._process.kill()
        self._process.wait()
        with suppress(BrokenPipeError):
            self._input.close()
        self._output.close()

    def _give_up(self) -> None:
        self._overdue = True
        self._process.kill()

    def _fail(self, output: str) -> NoReturn:
        if self._overdue:
            raise InputError(
                f"{self._name} did not finish in {self._seconds:.0f} s and was stopped."
            )
        # The JVM reports its own faults on standard output, and a program's on standard error.
        lines = [
            line.strip("# ")
            for line in f"{output[-_MESSAGE_BYTES:]}\n{self.messages()}".splitlines()
            if line.strip("# ") and not line.startswith(("\t", "Picked up "))
        ]
        fault = re.compile("error|exception|could not", re.IGNORECASE)
        first = next((i for i, line in enumerate(lines) if fault.search(line)), len(lines) - 1)
        said = " ".join(lines[first : first + 2])[:400] or "it left no message; was memory short?"
        status = self._process.poll()
        ended = "" if status is None else f" with exit status {status}"
        raise InputError(f"{self._name} failed{ended}: {said}")
