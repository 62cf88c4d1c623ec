"""Reading and writing whole files."""

import re
import uuid
from pathlib import Path

from .errors import InputError

LINE_END = r"\r\n?"  # any that is not a plain line feed


def write_atomically(path: Path, content: bytes) -> None:
    """Write beside the file and rename, so that it is whole, or as it was."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        partial.write_bytes(content)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def decode(content: bytes, path: Path, encoding: str | None = None) -> str:
    """In this encoding; without one, UTF-8, Windows-1252 or whatever a byte-order mark names."""
    from bs4 import UnicodeDammit

    known = [encoding] if encoding else ["utf-8", "windows-1252"]
    found = UnicodeDammit(content, known[:1] if encoding else [], user_encodings=known)
    text, used = found.unicode_markup or "", found.original_encoding or ""
    foreseen = used in known or (not encoding and used.startswith("utf-"))
    # One stray byte makes Windows-1252 of a UTF-8 file, and garbles all its other accents.
    mixed = used == "windows-1252" != encoding and not content.decode(errors="ignore").isascii()
    if content and (mixed or not foreseen or found.contains_replacement_characters):
        raise InputError(_undecodable(content, path, encoding))
    if "\0" in text[:4]:
        raise InputError(
            f"{path} is not UTF-8 text. Name its encoding, as in --encoding utf-16-le."
        )
    return text.removeprefix("\ufeff") if content else ""


def _undecodable(content: bytes, path: Path, encoding: str | None) -> str:
    line = content.decode(encoding or "utf-8", "replace").partition("\ufffd")[0].count("\n") + 1
    return (
        f"Line {line:,} of {path} is not {encoding or 'UTF-8'}. If files of two encodings were "
        "joined, save each as UTF-8 first. If all of it has another one, name that with --encoding."
    )


def read_text(path: Path) -> str:
    """A whole file, decoded like that, whichever way it ends its lines."""
    return re.sub(LINE_END, "\n", decode(path.read_bytes(), path))
