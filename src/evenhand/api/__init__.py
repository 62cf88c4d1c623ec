"""The way in from Python. `evenhand` itself has these names."""

from evenhand.data.errors import InputError
from evenhand.gate.limits import Limits

from .arrays import audit
from .frames import demo_data, evaluate
from .report import Report, load
from .scoring import load_scorer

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
