"""Reading JSON lines with errors that name the line, and writing so that a crash leaves the old file whole."""

import json
import os
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

from .errors import InputError

T = TypeVar("T")

MAX_FILE_BYTES = 1 << 30


def read_text(path: Path) -> str:
    if path.stat().st_size > MAX_FILE_BYTES:
        raise InputError(f"{path}: larger than the limit of {MAX_FILE_BYTES >> 30} GB")
    try:
        text = path.read_text("utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: not UTF-8 text (byte {error.start}); save it as UTF-8") from error
    if text.startswith("version https://git-lfs"):
        raise InputError(f"{path}: a Git LFS pointer, not the data; run `git lfs install && git lfs pull` in the clone")
    return text


@contextmanager
def located(place: str) -> Iterator[None]:
    """Turn a failure to make sense of some data into an `InputError` that starts with its place."""
    try:
        yield
    except json.JSONDecodeError as error:
        raise InputError(f"{place}: not valid JSON ({error.msg}, column {error.colno})") from error
    except KeyError as error:
        raise InputError(f"{place}: the field {error} is missing") from error
    except (ValueError, TypeError, AttributeError, OverflowError, RecursionError) as error:
        raise InputError(f"{place}: {error}") from error


def read_jsonl(path: Path, parse: Callable[[Any], T]) -> list[T]:
    """Parse each line that is not blank."""
    parsed = []
    for number, line in enumerate(read_text(path).split("\n"), 1):
        if line.strip():
            with located(f"{path}, line {number}"):
                parsed.append(parse(json.loads(line)))
    return parsed


def expect(value: Any, kind: type[T], name: str) -> T:
    """Return a JSON value after checking its type."""
    if not isinstance(value, kind):
        wanted = {"dict": "an object", "list": "a list", "str": "text"}.get(kind.__name__, kind.__name__)
        raise ValueError(f"{name} must be {wanted}, not {json.dumps(value, ensure_ascii=False, default=str)[:40]}")
    return value


def jsonl(rows: Iterable[Any]) -> str:
    return "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a path at which to write a file or a folder. It takes the place of `path` only if all goes well."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{path.name}.{os.getpid()}.tmp")
    scratch.mkdir(exist_ok=True)
    try:
        yield (draft := scratch / path.name)
        if draft.is_dir() and path.is_dir():
            path.rename(scratch / f"{path.name}.old")
        draft.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror or str(error), str(path)) from error
    finally:
        shutil.rmtree(scratch)


def write_text(path: Path, text: str) -> None:
    with replacing(path) as draft:
        draft.write_bytes(text.encode())


def write_json(path: Path, value: Any) -> None:
    write_text(path, json.dumps(value, ensure_ascii=False, indent=2) + "\n")
