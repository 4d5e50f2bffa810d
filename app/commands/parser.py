"""The parser of every command. A mistake becomes an `InputError`."""

import argparse
from typing import Any, NoReturn

from dtels.data_modules.errors import InputError


class Parser(argparse.ArgumentParser):
    def __init__(self, prog: str, description: str | None = None, **options: Any) -> None:
        layout = {"formatter_class": argparse.RawDescriptionHelpFormatter}
        super().__init__(prog, description=description, **layout | options)

    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message} (see `{self.prog} --help`)")


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)
