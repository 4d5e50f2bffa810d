"""Options that several commands share."""

import argparse
from pathlib import Path
from typing import NoReturn

from ...data_modules.errors import InputError
from ...eval.entailment import DEFAULT_NLI
from ...model.chat import ChatSettings


class Parser(argparse.ArgumentParser):
    def __init__(self, prog: str, description: str | None = None) -> None:
        super().__init__(prog, description=description, formatter_class=argparse.RawDescriptionHelpFormatter)

    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message} (see `{self.prog} --help`)")


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)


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


def llm_settings(options: argparse.Namespace, model: str | None) -> ChatSettings:
    return ChatSettings(model, options.url, options.context, options.concurrency, options.timeout, options.retries)


def add_nli_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--nli-model", default=DEFAULT_NLI, metavar="NAME", help="any NLI model (%(default)s)")
    parser.add_argument(
        "--horizon", type=positive, metavar="DAYS", help="save time: nodes further apart than this score 0 unjudged"
    )


def check_output(output: Path | None, suffixes: tuple[str, ...], *inputs: Path | None) -> None:
    """Refuse an output that cannot be written, before the work is done."""
    if output is None:
        return
    if output.suffix.lower() not in suffixes:
        raise InputError(f"{output}: the name of the output must end in {', '.join(suffixes)}")
    if output.is_dir() or any(path and path.resolve() == output.resolve() for path in inputs):
        raise InputError(f"{output}: the output would replace {'a folder' if output.is_dir() else 'an input'}")
    output.parent.mkdir(parents=True, exist_ok=True)
