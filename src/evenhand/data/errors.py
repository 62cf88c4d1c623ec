"""Errors whose messages are safe to print: none holds an answer, an id or a key."""

import traceback

LEFT_OUT = "Its message is left out, as it may quote an answer; --show-errors prints it."


class EvenhandError(Exception):
    """A failure with a known cause, shown to the user as a message with no traceback."""

    detail = ""  # the cause in full, which may quote an answer


class InputError(EvenhandError, ValueError):
    """The options, the config or the arguments cannot be used."""


class ScorerError(EvenhandError):
    """A scorer could not be trained or run."""


def in_full(error: BaseException) -> str:
    """For --show-errors alone."""
    if isinstance(error, EvenhandError):
        return f"{error}\n{error.detail}".strip()
    return "".join(traceback.format_exception(error))


def safe_message(error: BaseException) -> str:
    """Our own errors as they are; for any other, its type and where it was raised."""
    if isinstance(error, EvenhandError):
        return str(error)
    frames = traceback.extract_tb(error.__traceback__)
    ours = [f for f in frames if "_pytest" not in f.filename and "pluggy" not in f.filename]
    where = "".join(traceback.format_list(ours))
    return f"{type(error).__name__}. {LEFT_OUT}\n{where}"
