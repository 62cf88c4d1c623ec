"""What the plugin's hooks leave for each other in pytest's stash."""

from pathlib import Path

import pytest

TAKEN = pytest.StashKey[list[str]]()  # short option names that the project uses itself
SHARED = pytest.StashKey[Path]()  # the folder that xdist's processes share
CRASHES = pytest.StashKey[list[str]]()  # of xdist's workers, while they ran an audit
DEMO_BY_DEFAULT = pytest.StashKey[bool]()  # a run that names no data gets the demo's
STARTED = pytest.StashKey[bool]()  # whether pytest accepted the command line
CENSORED = pytest.StashKey[bool]()  # whether a scorer's stray exceptions have to be withheld
