"""The judging page's records, in SQLite: the judges, the items assigned to each, and their answers.

Every change is one transaction, on disk before it is acknowledged.
"""

import secrets
import sqlite3
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from typing import NamedTuple

from capstudy.errors import InputError
from capstudy.human.assignment import Assignment, next_item
from capstudy.human.rounds import Answer, Item, Round
from capstudy.study.human import ProtocolName

VERSION = 1
_SCHEMA = (
    """CREATE TABLE judges (
        name TEXT PRIMARY KEY, token TEXT NOT NULL UNIQUE, protocol TEXT NOT NULL,
        undoable TEXT)""",
    """CREATE TABLE deals (
        judge TEXT NOT NULL REFERENCES judges, item TEXT NOT NULL, photograph TEXT NOT NULL,
        dealt REAL NOT NULL, answer TEXT, answered REAL, UNIQUE (judge, photograph))""",
    f"PRAGMA user_version = {VERSION}",
)
# SQLite alone would keep threads apart too, but by sleeping and trying again, which starves some.
_ONE_AT_A_TIME = threading.Lock()


class Judge(NamedTuple):
    name: str
    token: str
    protocol: ProtocolName


class Progress(NamedTuple):
    """`item` is None when there is nothing for this judge. `undoable` is their last answer's."""

    item: Item | None
    answered: int
    left: int
    undoable: str | None


class ResponseStore:
    def __init__(self, issued: Round) -> None:
        self.round, self.path = issued, issued.folder / "answers.sqlite"

    def invite(self, protocol: ProtocolName, count: int) -> list[Judge]:
        """A protocol's judges, with new ones if there are fewer than `count`."""
        query = "SELECT name, token, protocol FROM judges WHERE protocol = ? ORDER BY rowid"
        with self._transaction() as db:
            for number in range(len(db.execute(query, [protocol]).fetchall()) + 1, count + 1):
                new = Judge(f"{protocol}-judge-{number}", secrets.token_urlsafe(16), protocol)
                db.execute("INSERT INTO judges VALUES (?, ?, ?, NULL)", new)
            return [Judge(*row) for row in db.execute(query, [protocol])]

    def judge(self, token: str) -> Judge | None:
        with self._transaction("DEFERRED") as db:
            row = db.execute(
                "SELECT name, token, protocol FROM judges WHERE token = ?", [token]
            ).fetchone()
        return Judge(*row) if row else None

    def answers(self) -> list[Answer]:
        if not self.path.exists():
            return []
        with self._transaction("DEFERRED") as db:
            rows = db.execute(
                "SELECT judge, item, answer FROM deals WHERE answer NOTNULL ORDER BY answered"
            )
            return [Answer(judge, item, tuple(answer.split())) for judge, item, answer in rows]

    def was_assigned(self, judge: Judge, photograph: str) -> bool:
        with self._transaction("DEFERRED") as db:
            query = "SELECT 1 FROM deals WHERE judge = ? AND photograph = ?"
            return db.execute(query, [judge.name, photograph]).fetchone() is not None

    def record(self, judge: Judge, item: str, choices: tuple[str, ...]) -> bool:
        """Whether this answer now stands. It may be sent twice. Another changes nothing."""
        text = " ".join(choices)
        with self._transaction() as db:
            change = (
                "UPDATE deals SET answer = ?, answered = ? WHERE judge = ? AND item = ? AND "
                "answer ISNULL"
            )
            if db.execute(change, [text, time.time(), judge.name, item]).rowcount:
                db.execute("UPDATE judges SET undoable = ? WHERE name = ?", [item, judge.name])
            query = "SELECT 1 FROM deals WHERE judge = ? AND item = ? AND answer = ?"
            return db.execute(query, [judge.name, item, text]).fetchone() is not None

    def undo(self, judge: Judge, item: str) -> None:
        """Take back the judge's last answer, if it was to this item."""
        with self._transaction() as db:
            change = "UPDATE judges SET undoable = NULL WHERE name = ? AND undoable = ?"
            if db.execute(change, [judge.name, item]).rowcount:
                db.execute(
                    "UPDATE deals SET answer = NULL, answered = NULL, dealt = ? WHERE judge = ? "
                    "AND item = ?",
                    [time.time(), judge.name, item],
                )

    def progress(self, judge: Judge, imported: Sequence[Answer] = ()) -> Progress:
        """The judge's open item, assigning one if there is none. `imported` answers count too."""
        with self._transaction() as db:
            assignments = [
                Assignment(*row)
                for row in db.execute("SELECT judge, item, dealt, answer FROM deals ORDER BY rowid")
            ]
            (undoable,) = db.execute(
                "SELECT undoable FROM judges WHERE name = ?", [judge.name]
            ).fetchone()
            item, left = next_item(
                self.round, judge.name, judge.protocol, assignments, imported, undoable, time.time()
            )
            if item:
                db.execute(
                    "INSERT INTO deals VALUES (?, ?, ?, ?, NULL, NULL) ON CONFLICT (judge, "
                    "photograph) DO UPDATE SET dealt = excluded.dealt",
                    [judge.name, item.id, item.photograph, time.time()],
                )
        answered = sum(own.judge == judge.name and own.answer is not None for own in assignments)
        return Progress(item, answered, left, undoable)

    @contextmanager
    def _transaction(self, kind: str = "IMMEDIATE") -> Iterator[sqlite3.Connection]:
        try:
            with (
                _ONE_AT_A_TIME,
                closing(sqlite3.connect(self.path, timeout=60, isolation_level=None)) as db,
            ):
                db.execute("PRAGMA synchronous = EXTRA")
                db.execute(f"BEGIN {kind}")
                (version,) = db.execute("PRAGMA user_version").fetchone()
                if version > VERSION:
                    raise InputError(
                        f"{self.path} has format {version}. Upgrade capstudy to read it."
                    )
                for statement in () if version else _SCHEMA:
                    db.execute(statement)
                yield db
                db.execute("COMMIT")
        except sqlite3.DatabaseError as error:
            raise InputError(f"{self.path} cannot be used: {error}.") from None
