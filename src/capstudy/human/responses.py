"""The judging page's records, in SQLite: the judges, the items assigned to each, and their answers.

Every change is one transaction, on disk before it is acknowledged. Reading changes no file.
"""

import secrets
import shutil
import sqlite3
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from capstudy.errors import InputError
from capstudy.human.assignment import Assignment, next_item
from capstudy.human.rounds import Answer, Item, Round
from capstudy.store.atomic import atomic
from capstudy.store.damage import damaged, reading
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
_SMALLEST_PAGE = 512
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
        if not self.path.exists():
            self._create()
        # This checks the whole database before anything is written to it.
        self.answers()
        query = "SELECT name, token, protocol FROM judges WHERE protocol = ? ORDER BY rowid"
        with self._transaction() as db:
            for number in range(len(db.execute(query, [protocol]).fetchall()) + 1, count + 1):
                new = Judge(f"{protocol}-judge-{number}", secrets.token_urlsafe(16), protocol)
                db.execute("INSERT INTO judges VALUES (?, ?, ?, NULL)", new)
            return [Judge(*row) for row in db.execute(query, [protocol])]

    def judge(self, token: str) -> Judge | None:
        if not self.path.exists():
            return None
        with self._transaction(write=False) as db:
            row = db.execute(
                "SELECT name, token, protocol FROM judges WHERE token = ?", [token]
            ).fetchone()
        return Judge(*row) if row else None

    def answers(self) -> list[Answer]:
        if not self.path.exists():
            return []
        with self._transaction(write=False) as db:
            if db.execute("PRAGMA quick_check").fetchone() != ("ok",):
                raise damaged(self.path, "it is malformed")
            rows = db.execute(
                "SELECT judge, item, answer FROM deals WHERE answer NOTNULL ORDER BY answered"
            )
            return [Answer(judge, item, tuple(answer.split())) for judge, item, answer in rows]

    def was_assigned(self, judge: Judge, photograph: str) -> bool:
        with self._transaction(write=False) as db:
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

    def _create(self) -> None:
        """The database appears with its tables or not at all, so an empty one is always damage."""
        with (
            self._errors(),
            atomic(self.path, overwrite=False) as temporary,
            closing(sqlite3.connect(temporary, isolation_level=None)) as db,
        ):
            db.executescript(";".join(_SCHEMA))

    @contextmanager
    def _transaction(self, write: bool = True) -> Iterator[sqlite3.Connection]:
        with _ONE_AT_A_TIME, self._errors(), ExitStack() as stack:
            with reading(self.path):
                # SQLite would take such a file for a new database.
                if self.path.stat().st_size < _SMALLEST_PAGE:
                    raise ValueError("The file holds no page.")
            path = self.path
            try:
                db = stack.enter_context(_begin(path, write))
            except sqlite3.OperationalError as error:
                if error.sqlite_errorname != "SQLITE_READONLY_ROLLBACK":
                    raise
                # A killed writer left a transaction to undo. A reader undoes it in a copy.
                path = Path(stack.enter_context(TemporaryDirectory()), path.name)
                for suffix in ("-journal", ""):
                    shutil.copyfile(f"{self.path}{suffix}", f"{path}{suffix}")
                db = stack.enter_context(_begin(path, write=True))
            version, pages, page_size = (
                db.execute(f"PRAGMA {name}").fetchone()[0]
                for name in ("user_version", "page_count", "page_size")
            )
            if version > VERSION:
                raise InputError(f"{self.path} has format {version}. Upgrade capstudy to read it.")
            # SQLite would fill a last page that is cut short with zeros.
            if not version or path.stat().st_size < pages * page_size:
                raise damaged(self.path, "it is cut short or malformed")
            yield db
            db.execute("COMMIT")

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.DatabaseError as error:
            # Its subclasses stand for locks, full disks and the like.
            if type(error) is sqlite3.DatabaseError:
                raise damaged(self.path, "it is cut short or malformed") from None
            raise InputError(f"{self.path} cannot be used: {error}.") from None


@contextmanager
def _begin(path: Path, write: bool) -> Iterator[sqlite3.Connection]:
    """Open a transaction. Neither mode creates the file."""
    address = f"{path.absolute().as_uri()}?mode={'rw' if write else 'ro'}"
    with closing(sqlite3.connect(address, timeout=60, isolation_level=None, uri=True)) as db:
        db.execute("PRAGMA synchronous = EXTRA")
        db.execute("BEGIN IMMEDIATE" if write else "BEGIN")
        # A reader takes its lock, and finds a journal that was left behind, at its first read.
        db.execute("PRAGMA schema_version")
        yield db
