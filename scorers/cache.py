"""Predictions on disk, one file for each key. No entry holds any response text."""

import json
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from evenhand.data.digest import digest
from evenhand.data.files import write_atomically


@dataclass(frozen=True)
class Cache:
    """A damaged entry is a miss, and a full disk only costs time."""

    folder: Path

    def get(self, key: str) -> Any:
        """The entry, or None."""
        try:
            checksum, content = (self.folder / key).read_text("ascii").split("\n", 1)
        except (OSError, ValueError):
            return None
        return json.loads(content) if checksum == digest(key, content) else None

    def put(self, key: str, value: Any) -> None:
        """Store the entry, if the disk allows."""
        content = json.dumps(value)
        with suppress(OSError):
            write_atomically(self.folder / key, f"{digest(key, content)}\n{content}".encode())
