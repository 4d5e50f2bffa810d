"""Results that were costly to get, kept on disk between runs."""

import hashlib
import json
import os
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from dtels.data_modules.storage.files import replacing


def cache_folder() -> Path:
    default = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "dtels"
    return Path(os.environ.get("DTELS_CACHE") or default)


def key_of(*parts: object) -> str:
    """A file name for a result that depends on these values. The order of a dict's keys does not matter."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=repr).encode()).hexdigest()[:24]


@cache
def code_identity() -> str:
    """A hash of the code and weights that turn files into timelines and examples. No cached result outlives them."""
    root, digest = Path(__file__).parents[2], hashlib.sha256()
    for folder in ("data_modules", "model", "train"):
        for path in sorted(path for path in (root / folder).rglob("*.*") if "__pycache__" not in path.parts):
            digest.update(path.read_bytes())
    return digest.hexdigest()


def cached(path: Path, write: Callable[[Path], object]) -> Path:
    """The path of a result, after `write` has made it if it was not there."""
    if not path.exists():
        with replacing(path) as draft:
            write(draft)
    return path


def model_identity(name: str) -> object:
    """What a model's answers depend on: its name, and for a folder the state of its files."""
    files = sorted(Path(name).iterdir()) if Path(name).is_dir() else []
    return [name, *((file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in files)]


class DiskCache:
    """JSON values under JSON keys, within a scope such as a model. Several threads or processes may share it."""

    def __init__(self, *scope: object) -> None:
        self.scope = scope
        self.path = cache_folder() / "answers.sqlite"
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with self._connect() as database:
            database.execute("CREATE TABLE IF NOT EXISTS answers (key BLOB PRIMARY KEY, value TEXT) WITHOUT ROWID")

    def find(self, keys: Iterable[Any]) -> dict[Any, Any]:
        """The values of those keys that have one."""
        with self._connect() as database:
            query = "SELECT value FROM answers WHERE key = ?"
            return {key: json.loads(row[0]) for key in keys for row in database.execute(query, [self._digest(key)])}

    def store(self, values: Mapping[Any, Any]) -> None:
        rows = [(self._digest(key), json.dumps(value)) for key, value in values.items()]
        with self._connect() as database, database:
            database.executemany("INSERT OR REPLACE INTO answers VALUES (?, ?)", rows)

    @contextmanager
    def _connect(self) -> Iterator[sqlite3.Connection]:
        try:
            with closing(sqlite3.connect(self.path, timeout=60)) as database:
                yield database
        except sqlite3.DatabaseError as error:
            raise OSError(None, f"{error}; free some space, or delete this cache", str(self.path)) from error

    def _digest(self, key: Any) -> bytes:
        return key_of(self.scope, key).encode()
