"""Fail the build when an automatic scorer treats one group of students worse than another."""

from typing import TYPE_CHECKING

__all__ = [
    "InputError",
    "Limits",
    "Report",
    "audit",
    "demo_data",
    "evaluate",
    "load",
    "load_scorer",
]

if TYPE_CHECKING:
    from .api import InputError, Limits, Report, audit, demo_data, evaluate, load, load_scorer
else:

    def __getattr__(name: str) -> object:
        """Load on first use, so that `evenhand --help` and pytest do not wait for NumPy."""
        if name not in __all__:
            raise AttributeError(f"module 'evenhand' has no attribute {name!r}")
        from . import api

        return getattr(api, name)

    def __dir__() -> list[str]:
        return __all__
