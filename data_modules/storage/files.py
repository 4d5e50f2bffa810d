"""Reading JSON lines with errors that name the line, and writing so that a crash leaves the old file whole."""

import gzip
import io
import json
import os
import shutil
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Any

import charset_normalizer
from safetensors import SafetensorError

from dtels.data_modules.errors import InputError

MAX_FILE_BYTES = 1 << 30
ENCODINGS = ["utf_8", "gb18030", "cp950", "big5hkscs", "utf_16", "cp1252"]

_inputs: ContextVar[set[Path]] = ContextVar("inputs")


@contextmanager
def noting_inputs() -> Iterator[set[Path]]:
    """Collect the path of every file that is read meanwhile, so that no output takes the place of one."""
    with_paths = _inputs.set(paths := set[Path]())
    try:
        yield paths
    finally:
        _inputs.reset(with_paths)


def read_bytes(path: Path) -> bytes:
    """A file's bytes, unzipped if its name ends in `.gz`."""
    check_size(path.stat().st_size, str(path))
    _inputs.get(set()).add(path)
    with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as file:
        return read_stream(file, str(path))


def read_stream(stream: io.BufferedIOBase, name: str) -> bytes:
    data = bytearray()
    try:
        while len(data) <= MAX_FILE_BYTES and (chunk := stream.read(1 << 20)):
            data += chunk
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise InputError(f"{name}: damaged or cut short ({error})") from error
    check_size(len(data), name)
    if data.startswith(b"version https://git-lfs"):
        raise InputError(f"{name}: a Git LFS pointer, not the data; run `git lfs install && git lfs pull` in the clone")
    return bytes(data)


def check_size(size: int, name: str) -> None:
    if size > MAX_FILE_BYTES:
        raise InputError(f"{name}: larger than the limit of {MAX_FILE_BYTES >> 30} GB")


def decode(data: bytes, name: str) -> str:
    text = charset_normalizer.from_bytes(data, cp_isolation=ENCODINGS, preemptive_behaviour=False).best()
    if text is None:
        raise InputError(f"{name}: not text in UTF-8, GBK, Big5 or UTF-16, or damaged; save it as UTF-8")
    return str(text)


def read_text(path: Path) -> str:
    return decode(read_bytes(path), str(path))


@contextmanager
def located(place: str) -> Iterator[None]:
    """Turn a failure to make sense of some data into an `InputError` that starts with its place."""
    try:
        yield
    except json.JSONDecodeError as error:
        line = f"line {error.lineno}, " if "\n" in error.doc.strip() else ""
        raise InputError(f"{place}: not valid JSON ({error.msg}: {line}column {error.colno})") from error
    except KeyError as error:
        raise InputError(f"{place}: the field {error} is missing") from error
    except RecursionError as error:
        raise InputError(f"{place}: a value is nested too deeply") from error
    except (ValueError, TypeError, AttributeError, OverflowError) as error:
        raise InputError(f"{place}: {error}") from error


def read_jsonl[T](path: Path, parse: Callable[[Any], T]) -> list[T]:
    return parse_jsonl(read_text(path), str(path), parse)


def parse_jsonl[T](text: str, name: str, parse: Callable[[Any], T]) -> list[T]:
    """Parse each line that is not blank."""
    parsed = []
    for number, line in enumerate(text.split("\n"), 1):
        if line.strip():
            with located(f"{name}, line {number}"):
                parsed.append(parse(json.loads(line)))
    return parsed


def expect[T](value: Any, kind: type[T], name: str) -> T:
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
        for file in filter(Path.is_file, draft.glob("*")):  # safetensors keeps its files private, whatever the umask.
            file.chmod(scratch.stat().st_mode & 0o666)
        if draft.is_dir() and path.is_dir():
            path.rename(scratch / f"{path.name}.old")
        draft.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror or str(error), str(path)) from error
    except SafetensorError as error:
        raise OSError(None, str(error), str(path)) from error
    finally:
        shutil.rmtree(scratch)


def remove_drafts(path: Path) -> None:
    """Remove what killed writers of `path` have left. No other may be writing it."""
    for scratch in path.parent.glob(f".{path.name}.*.tmp"):
        shutil.rmtree(scratch)


def write_bytes(path: Path, data: bytes) -> None:
    with replacing(path) as draft:
        draft.write_bytes(data)


def write_text(path: Path, text: str) -> None:
    write_bytes(path, text.encode())


def write_json(path: Path, value: Any) -> None:
    write_text(path, json.dumps(value, ensure_ascii=False, indent=2) + "\n")
