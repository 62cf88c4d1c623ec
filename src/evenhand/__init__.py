"""Fail the build when an automatic scorer treats one group of students worse than another."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .api import Result, audit
    from .errors import InputError
    from .gate.limits import Limits

__all__ = ["InputError", "Limits", "Result", "audit"]
_HOMES = {"InputError": ".errors", "Limits": ".gate.limits", "Result": ".api", "audit": ".api"}


def __getattr__(name: str) -> Any:
    """Load on first use, so that `evenhand --help` does not wait for NumPy."""
    if name not in _HOMES:
        raise AttributeError(f"module 'evenhand' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name], __name__), name)
