"""A round's SQLite file: its tables, its upgrade from earlier versions, and its damage."""

import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from capstudy.errors import InputError
from capstudy.store.atomic import atomic
from capstudy.store.damage import damaged, reading

# For each version, the statements that upgrade the version before it.
_UPGRADES = (
    (
        """CREATE TABLE judges (
            name TEXT PRIMARY KEY, token TEXT NOT NULL UNIQUE, protocol TEXT NOT NULL,
            undoable TEXT)""",
        """CREATE TABLE deals (
            judge TEXT NOT NULL REFERENCES judges, item TEXT NOT NULL, photograph TEXT NOT NULL,
            dealt REAL NOT NULL, answer TEXT, answered REAL, UNIQUE (judge, photograph))""",
    ),
    (
        *(
            f"ALTER TABLE judges ADD COLUMN {column}"
            for column in (
                "active REAL", "ending TEXT", "participant TEXT", "study TEXT", "session TEXT",
                "share INTEGER", "joined REAL", "consented REAL",
            )
        ),
        "ALTER TABLE deals ADD COLUMN seconds REAL",
        "ALTER TABLE deals ADD COLUMN late INTEGER NOT NULL DEFAULT 0",
        "UPDATE judges SET active = (SELECT max(dealt) FROM deals WHERE judge = name)",
        "CREATE TABLE properties (name TEXT PRIMARY KEY, value TEXT NOT NULL)",
    ),
)  # fmt: skip
VERSION = len(_UPGRADES)
_SMALLEST_PAGE = 512


def create(path: Path) -> None:
    """Create the database atomically with its tables, so that an empty file always means damage."""
    with (
        _errors(path),
        atomic(path, overwrite=False) as temporary,
        closing(sqlite3.connect(temporary, isolation_level=None)) as db,
    ):
        db.execute("BEGIN")
        _upgrade(db)
        db.execute("COMMIT")


@contextmanager
def writing(path: Path) -> Iterator[sqlite3.Connection]:
    """Open one write transaction, which is on disk when the block ends."""
    with _errors(path), _begin(path, write=True) as db:
        _check_header(db, path, path)
        _upgrade(db)
        yield db
        db.execute("COMMIT")


@contextmanager
def snapshot(path: Path) -> Iterator[sqlite3.Connection]:
    """Yield a checked copy of the database in memory, upgraded to the present version.

    A writer has to wait only while the copy is made.
    """
    with _errors(path), closing(sqlite3.connect(":memory:", isolation_level=None)) as copy:
        if path.exists():
            _copy(path, copy)
            check_whole(copy, path)
        _upgrade(copy)
        yield copy


def check_whole(db: sqlite3.Connection, path: Path) -> None:
    if db.execute("PRAGMA quick_check").fetchone() != ("ok",):
        raise damaged(path, "it is malformed")


def _copy(path: Path, copy: sqlite3.Connection) -> None:
    with ExitStack() as stack:
        source = path
        try:
            db = stack.enter_context(_begin(path, write=False))
        except sqlite3.OperationalError as error:
            if error.sqlite_errorname != "SQLITE_READONLY_ROLLBACK":
                raise
            # A killed writer left a transaction to roll back. A reader must not change the file, so
            # the rollback happens in a temporary copy.
            source = Path(stack.enter_context(TemporaryDirectory()), path.name)
            for suffix in ("-journal", ""):
                shutil.copyfile(f"{path}{suffix}", f"{source}{suffix}")
            db = stack.enter_context(_begin(source, write=True))
            db.execute("COMMIT")
        _check_header(db, source, path)
        db.backup(copy)


def _upgrade(db: sqlite3.Connection) -> None:
    (version,) = db.execute("PRAGMA user_version").fetchone()
    for number, statements in enumerate(_UPGRADES[version:], version + 1):
        for statement in (*statements, f"PRAGMA user_version = {number}"):
            db.execute(statement)


def _check_header(db: sqlite3.Connection, opened: Path, path: Path) -> None:
    version, pages, page_size = (
        db.execute(f"PRAGMA {name}").fetchone()[0]
        for name in ("user_version", "page_count", "page_size")
    )
    if version > VERSION:
        raise InputError(f"{path} has format {version}. Upgrade capstudy to read it.")
    # SQLite would fill a last page that is cut short with zeros.
    if not version or opened.stat().st_size < pages * page_size:
        raise damaged(path, "it is cut short or malformed")


@contextmanager
def _errors(path: Path) -> Iterator[None]:
    try:
        yield
    except sqlite3.DatabaseError as error:
        # Only the base class means damage. Its subclasses stand for locks, full disks and the like.
        if type(error) is sqlite3.DatabaseError:
            raise damaged(path, "it is cut short or malformed") from None
        raise InputError(f"{path} cannot be used: {error}.") from None


@contextmanager
def _begin(path: Path, write: bool) -> Iterator[sqlite3.Connection]:
    """Open a transaction for reading or writing, without ever creating the file."""
    with reading(path):
        # SQLite would take a file that is shorter than a page for a new database.
        if path.stat().st_size < _SMALLEST_PAGE:
            raise ValueError("The file holds no page.")
    address = f"{path.absolute().as_uri()}?mode={'rw' if write else 'ro'}"
    with closing(sqlite3.connect(address, timeout=60, isolation_level=None, uri=True)) as db:
        db.execute("PRAGMA synchronous = EXTRA")
        db.execute("BEGIN IMMEDIATE" if write else "BEGIN")
        # A reader takes its lock, and finds a journal that was left behind, at its first read.
        db.execute("PRAGMA schema_version")
        yield db
