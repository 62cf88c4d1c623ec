"""The way in from the command line."""

from .arguments import main, program

__all__ = ["main", "program"]
