"""The parser of every command. A mistake becomes an `InputError`."""

import argparse
from typing import Any, NoReturn

from dtels.data_modules.errors import InputError


class Parser(argparse.ArgumentParser):
    def __init__(self, prog: str, description: str | None = None, **options: Any) -> None:
        options.setdefault("formatter_class", argparse.RawDescriptionHelpFormatter)
        super().__init__(prog, description=description, **options)

    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message} (see `{self.prog} --help`)")


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)


def readable(text: str) -> str:
    """Words from the command line. Bytes that the locale cannot read reach Python as lone surrogates."""
    if any("\ud800" <= character <= "\udfff" for character in text):
        raise argparse.ArgumentTypeError("the words are not in this locale's encoding; set LC_ALL=C.UTF-8")
    return text
