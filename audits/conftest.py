"""Gives the tests in this folder, and no others, evenhand's fixtures."""

from evenhand.testing import *  # noqa: F403
