"""The way in from the command line."""

from .arguments import main

__all__ = ["main"]
