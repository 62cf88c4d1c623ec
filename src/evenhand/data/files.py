"""Reading and writing whole files."""

import uuid
from pathlib import Path


def write_atomically(path: Path, content: bytes) -> None:
    """Write beside the file and rename, so that it is whole, or as it was."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        partial.write_bytes(content)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def read_text(path: Path) -> str:
    """Read UTF-8, Windows-1252, or whatever a byte-order mark names."""
    from bs4 import UnicodeDammit

    if not (content := path.read_bytes()):
        return ""
    return UnicodeDammit(content, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""
