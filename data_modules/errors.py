"""The exceptions that mean "the user can fix this"."""

from importlib.util import find_spec


class InputError(ValueError):
    """A mistake in a file, an option or the set-up. Its message is one line that names the place and the cause."""


class ServerError(InputError):
    """A model server failed or is unfit. It would fail for the next topic too, so a batch stops."""


class PartialResultError(InputError):
    """Some of the work failed. `result` is what the rest gave."""

    def __init__(self, message: str, result: str) -> None:
        super().__init__(message)
        self.result = result


def require_extra(module: str, extra: str, purpose: str) -> None:
    if not find_spec(module):
        raise InputError(f"{purpose} needs {module}: in the checkout of dtels, run pip install '.[{extra}]'")
