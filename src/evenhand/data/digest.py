"""Hashes that identify data without revealing it."""

import hashlib
from pathlib import Path

import numpy as np


def digest(*parts: object) -> str:
    """A SHA-256 of strings, arrays, and whatever has a faithful `repr`."""
    hashed = hashlib.sha256()
    for part in parts:
        data = part.tobytes() if isinstance(part, np.ndarray) else ascii(part).encode()
        hashed.update(len(data).to_bytes(8) + data)
    return hashed.hexdigest()


def file_digest(path: Path) -> str:
    """A file's SHA-256."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
