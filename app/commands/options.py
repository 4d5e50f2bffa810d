"""Options that several commands share."""

import argparse
import datetime as dt
from collections.abc import Iterable
from dataclasses import fields
from pathlib import Path
from typing import get_args
from zoneinfo import ZoneInfo

from dtels.app.commands.parser import positive
from dtels.data_modules.errors import InputError
from dtels.data_modules.tables.article_table import FIELDS
from dtels.data_modules.tables.columns import TableOptions
from dtels.data_modules.tables.date_columns import DateOrder
from dtels.eval.entailment import DEFAULT_NLI
from dtels.model.engines.settings import ChatSettings


def add_llm_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("reaching an LLM", "A model runs in this process, unless --url names a server.")
    group.add_argument(
        "--url", help="an OpenAI-compatible server, such as http://localhost:8000/v1; key: OPENAI_API_KEY"
    )
    for name, kind, text in (
        ("context", positive, "tokens for a prompt and its answer"),
        ("concurrency", positive, "calls to the server at one time"),
        ("timeout", float, "seconds to wait for an answer"),
        ("retries", int, "further tries after a timeout, a 429 or a 5xx"),
    ):
        group.add_argument(
            f"--{name}", type=kind, default=getattr(ChatSettings, name), metavar="N", help=f"{text} (%(default)s)"
        )
    text = 'further fields for each chat request, such as {"enable_thinking": false}; null removes one of ours'
    group.add_argument("--request", default=ChatSettings.request, metavar="JSON", help=text)


def llm_settings(options: argparse.Namespace, model: str | None) -> ChatSettings:
    given = {part.name: getattr(options, part.name) for part in fields(ChatSettings) if part.name != "model"}
    return ChatSettings(model, **given)


def add_nli_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--nli-model", default=DEFAULT_NLI, metavar="NAME", help="any NLI model (%(default)s)")
    parser.add_argument(
        "--horizon", type=positive, metavar="DAYS", help="save time: nodes further apart than this score 0 unjudged"
    )


def add_table_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("reading a table").add_argument
    text = f"the column of a field ({', '.join(FIELDS)}), such as title=Hed; topic= ignores a topic column"
    add("--column", type=_column, action="append", default=[], metavar="FIELD=NAME", help=text)
    add("--date-order", choices=get_args(DateOrder), help="how to read 03/04/2024, if the column does not settle it")
    add("--timezone", type=_zone, metavar="ZONE", help="in which times with a zone become days, such as Asia/Shanghai")
    add("--year", type=_year, help="of dates that are written without one, such as 3月5日")


def table_options(options: argparse.Namespace) -> TableOptions:
    return TableOptions(dict(options.column), options.date_order, options.timezone, options.year)


def _column(text: str) -> tuple[str, str]:
    field, is_given, name = text.replace("＝", "=").partition("=")
    if not is_given:
        raise argparse.ArgumentTypeError(f"write {text!r} as FIELD=NAME, such as title={text}")
    return field.strip().lower(), name.strip()


def _year(text: str) -> int:
    if not (text.isdecimal() and len(text) == 4 and int(text)):
        raise argparse.ArgumentTypeError(f"{text!r} is not a year such as 2024")
    return int(text)


def _zone(name: str) -> dt.tzinfo:
    try:
        return ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise argparse.ArgumentTypeError(f"no time zone is called {name!r}") from None


def check_output(output: Path | None, inputs: Iterable[Path] = ()) -> None:
    """Refuse an output that cannot be written or that is one of the files that were read, before the work is done."""
    if output is None:
        return
    if output.is_dir() or (output.exists() and any(map(output.samefile, inputs))):
        raise InputError(f"{output}: the output would replace {'a folder' if output.is_dir() else 'an input'}")
    output.parent.mkdir(parents=True, exist_ok=True)


def new_folder(path: Path) -> Path:
    if path.exists() and any(path.iterdir()):
        raise InputError(f"{path}: already exists and is not empty")
    return path
