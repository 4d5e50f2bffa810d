"""The one exception that means "the user can fix this"."""


class InputError(ValueError):
    """A mistake in a file, an option or the set-up. Its message is one line that names the place and the cause."""
