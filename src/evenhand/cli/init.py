"""`evenhand init`: the audits, as tests of the user's own project."""

from pathlib import Path

from evenhand import audits
from evenhand.config.options import DEFAULT_CONFIG
from evenhand.data.errors import InputError
from evenhand.plugin.folders import UPGRADE, has_audits, has_outdated_audits

AUDITS = Path(audits.__file__).parent


def init(folder: Path) -> None:
    """Write the audits and a config. No file that exists is changed, so no other test is."""
    if has_outdated_audits(folder / "audits"):
        raise InputError(UPGRADE.format(folder / "audits"))
    files = {Path("audits", file.name): file for file in sorted(AUDITS.glob("*.py"))}
    files[Path(DEFAULT_CONFIG)] = Path(__file__).with_name("starter.toml")
    for name, source in files.items():
        if (path := folder / name).exists():
            print(f"kept  {name}")
        else:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(source.read_bytes())
            print(f"wrote {name}")
    if not has_audits(folder / "audits"):
        print("Add this line to audits/conftest.py: from evenhand.testing import *")
    print("Next: name your data in evenhand.toml, and run: pytest audits/")
