"""Reading JSON lines with errors that name the line, and writing so that a crash leaves the old file whole."""

import codecs
import gzip
import io
import json
import os
import shutil
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from bs4 import UnicodeDammit
from safetensors import SafetensorError

from dtels.data_modules.errors import InputError

MAX_FILE_BYTES = 1 << 30
ENCODINGS = ("utf-8", "gb18030", "utf-16")


def read_bytes(path: Path) -> bytes:
    """A file's bytes, unzipped if its name ends in `.gz`."""
    check_size(path.stat().st_size, str(path))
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
    """Text in UTF-8, in GBK, in UTF-16 with a byte order mark, or English in a Western code page."""
    if not data.removeprefix(codecs.BOM_UTF8):
        return ""
    decoded = UnicodeDammit(data, user_encodings=ENCODINGS[:2])
    text = decoded.unicode_markup or ""
    is_known = str(decoded.original_encoding).startswith(ENCODINGS)
    is_english = len(text.encode("ascii", "ignore")) > 0.97 * len(text)
    if not (is_known or is_english) or decoded.contains_replacement_characters or text.count("\0", 0, 100) > 2:
        raise InputError(f"{name}: not text in UTF-8, GBK or UTF-16, or damaged; save it as UTF-8")
    return text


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
    except (ValueError, TypeError, AttributeError, OverflowError, RecursionError) as error:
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


def write_text(path: Path, text: str) -> None:
    with replacing(path) as draft:
        draft.write_bytes(text.encode())


def write_json(path: Path, value: Any) -> None:
    write_text(path, json.dumps(value, ensure_ascii=False, indent=2) + "\n")
