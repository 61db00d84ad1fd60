"""The judging page's records: a round's pool in memory, with each change written to its database.

A change is on disk before it is acknowledged. Reading changes no file.
"""

import secrets
import sqlite3
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import fields
from typing import Any, TypeVar

from capstudy.errors import InputError
from capstudy.human import database
from capstudy.human.assignment import Pool
from capstudy.human.judges import Assignment, Judge
from capstudy.human.rounds import Answer, Round
from capstudy.store.paths import JUDGMENTS
from capstudy.study.issued import ANSWERS_DATABASE

Result = TypeVar("Result")
_JUDGE = [field.name for field in fields(Judge) if field.name != "assignments"]
_ASSIGNMENT = [field.name for field in fields(Assignment)]
# The name of a property that every change renews, so that a process can see that another process
# has written.
_STAMP = "stamp"


class ResponseStore:
    def __init__(self, issued: Round, imported: Sequence[Answer] = ()) -> None:
        """Open a round's store.

        `imported` are answers from files, which lessen what the page must collect.
        """
        self.round, self.imported, self.path = issued, imported, issued.folder / ANSWERS_DATABASE
        # The pool as the last change left it.
        self.pool: Pool | None = None
        self._stamp: str | None = None
        self._queue: deque[tuple[Callable[[Pool], Any], Future[Any]]] = deque()
        self._writer = ThreadPoolExecutor(1)

    def answers(self) -> list[Answer]:
        """Return the page's answers in the order in which they were given, without late answers."""
        query = "SELECT judge, item, answer FROM deals WHERE answer NOTNULL AND NOT late"
        with database.snapshot(self.path) as db:
            rows = db.execute(f"{query} ORDER BY answered")
            return [Answer(judge, item, tuple(answer.split())) for judge, item, answer in rows]

    def read(self) -> Pool:
        """A copy of the pool. Changes to it are not stored."""
        with database.snapshot(self.path) as db:
            return self._load(db)

    @contextmanager
    def changing(self) -> Iterator[Pool]:
        """Yield the pool, and store its changes in one transaction.

        Only one thread may use this method at a time, so a server uses `submit`.
        """
        if self.pool is None and not self.path.exists():
            database.create(self.path)
        # A failed transaction leaves no stamp, so the next transaction reloads the pool from disk.
        known, self._stamp = self._stamp, None
        with database.writing(self.path) as db:
            stamp = _properties(db).get(_STAMP, "")
            if self.pool is None or stamp != known:
                database.check_whole(db, self.path)
                self.pool = self._load(db)
            yield self.pool
            stamp = _save(db, self.pool) or stamp
        self._stamp = stamp

    def submit(self, change: Callable[[Pool], Result]) -> Future[Result]:
        """Queue a change to the pool, and return the future of its result.

        All waiting changes share one transaction, since writing to disk is the slowest step.
        """
        future: Future[Result] = Future()
        future.set_running_or_notify_cancel()
        self._queue.append((change, future))
        self._writer.submit(self._commit_queue)
        return future

    def _commit_queue(self) -> None:
        if not (batch := [self._queue.popleft() for _ in range(len(self._queue))]):
            return
        try:
            with self.changing() as pool:
                results = [change(pool) for change, _ in batch]
        except Exception as error:
            for _, future in batch:
                future.set_exception(error)
        else:
            for (_, future), result in zip(batch, results, strict=True):
                future.set_result(result)

    def _load(self, db: sqlite3.Connection) -> Pool:
        rows = db.execute(f"SELECT {', '.join(_JUDGE)} FROM judges ORDER BY rowid")
        judges = {row[0]: Judge(*row) for row in rows}
        rows = db.execute(f"SELECT {', '.join(_ASSIGNMENT)} FROM deals ORDER BY dealt")
        for assignment in (Assignment(*row) for row in rows):
            judges[assignment.judge].assignments[assignment.photograph] = assignment
        return Pool(self.round, judges.values(), self.imported, _properties(db))


def unserved_secrets(served: Sequence[Round]) -> set[str]:
    """Return the secret part of each link to the rounds here that are not being served.

    A damaged database is skipped, so that it cannot stop the served rounds.
    """
    query = "SELECT token FROM judges UNION SELECT value FROM properties WHERE name = ? OR name = ?"
    found: set[str] = set()
    for path in set(JUDGMENTS.glob(f"*/*/{ANSWERS_DATABASE}")) - {
        issued.folder / ANSWERS_DATABASE for issued in served
    }:
        with suppress(InputError), database.snapshot(path) as db:
            found.update(secret for (secret,) in db.execute(query, ["join", "owner"]))
    return found


def _properties(db: sqlite3.Connection) -> dict[str, str]:
    return dict(db.execute("SELECT name, value FROM properties"))


def _save(db: sqlite3.Connection, pool: Pool) -> str | None:
    """Write the pool's changes and return the new stamp, or None if nothing has changed."""
    if not pool.changed and pool.properties == _properties(db):
        return None
    for table, kind, key, columns in (
        ("judges", Judge, "name", _JUDGE),
        ("deals", Assignment, "judge, photograph", _ASSIGNMENT),
    ):
        names, places = ", ".join(columns), ", ".join(f"?{n + 1}" for n in range(len(columns)))
        db.executemany(
            f"INSERT INTO {table} ({names}) VALUES ({places}) "
            f"ON CONFLICT ({key}) DO UPDATE SET ({names}) = ({places})",
            (
                [getattr(record, name) for name in columns]
                for record in pool.changed
                if type(record) is kind
            ),
        )
    pool.changed.clear()
    pool.properties[_STAMP] = secrets.token_hex(8)
    db.executemany("REPLACE INTO properties VALUES (?, ?)", pool.properties.items())
    return pool.properties[_STAMP]
