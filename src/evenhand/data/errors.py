"""Errors whose messages are safe to print: none holds an answer, an id or a key."""

import traceback


class EvenhandError(Exception):
    """A failure with a known cause, shown to the user as a message with no traceback."""


class InputError(EvenhandError, ValueError):
    """The options, the config or the arguments cannot be used."""


class ScorerError(EvenhandError):
    """A scorer could not be trained or run."""


def safe_message(error: BaseException) -> str:
    """Our own errors as they are; for any other, its type and where it was raised."""
    if isinstance(error, EvenhandError):
        return str(error)
    frames = traceback.extract_tb(error.__traceback__)
    ours = [f for f in frames if "_pytest" not in f.filename and "pluggy" not in f.filename]
    where = "".join(traceback.format_list(ours))
    return f"{type(error).__name__}. Its message is left out, as it may quote an answer.\n{where}"
