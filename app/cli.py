"""The `dtels` command: a table of verbs, and the one place where a mistake becomes a message and exit code 2."""

import io
import logging
import os
import sys
from collections.abc import Sequence
from contextlib import redirect_stdout
from importlib import import_module
from importlib.metadata import version

from dtels.data_modules.errors import InputError, PartialResultError

VERBS = {
    "summarize": "Make a timeline from a topic's articles",
    "train": "Fine-tune a summarizer",
    "evaluate": "Score timelines with the DTELS metrics",
    "compare": "Run several methods, and make a table of their results",
    "ablate": "Run a grid of ablations",
    "data": "Check, prepare and probe data sets",
    "export": "Merge a checkpoint into a plain transformers model",
    "benchmark": "Time dtels against its peers",
    "check-gpu": "Check training and decoding on this GPU, offline",
}
"""Each is a module of `app/commands/` with a `main(arguments)`. Only the one that is called is imported."""

USAGE = "\n".join(
    [
        "usage: dtels COMMAND [options]\n\nDated timelines with sources, at any granularity.\n",
        *(f"  {verb:<11}{text}" for verb, text in VERBS.items()),
        "\n`dtels COMMAND --help` lists a command's options.",
    ]
)


def main(arguments: Sequence[str] | None = None) -> int:
    verb, *rest = (sys.argv[1:] if arguments is None else arguments) or ["--help"]
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # Results are the same in every locale.
    if verb in ("-h", "--help", "--version"):
        print(version("dtels") if verb == "--version" else USAGE)
        return 0
    _log_to_stderr()
    try:
        if verb not in VERBS:
            raise InputError(f"no command is called {verb!r}; choose from {', '.join(VERBS)}")
        # Libraries print progress to standard output, which is for results alone.
        with redirect_stdout(
            sys.stdout if {"-h", "--help", "--print_config", "--settings"} & set(rest) else sys.stderr
        ):
            result = import_module(f".commands.{verb.replace('-', '_')}", __package__).main(rest)
        if result:
            print(result, flush=True)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (InputError, OSError) as error:
        if isinstance(error, PartialResultError) and error.result:
            print(error.result, flush=True)
        has_file = isinstance(error, OSError) and error.filename
        cause = f"{error.filename}: {error.strerror}" if has_file else str(error)  # type: ignore[union-attr]
        print(f"dtels: {' '.join(cause.split())}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    return 0


def _log_to_stderr() -> None:
    logger = logging.getLogger("dtels")
    logger.handlers, logger.propagate = [logging.StreamHandler(sys.stderr)], False
    logger.setLevel(logging.INFO)
