"""`evenhand init`: the audits, as tests of the user's own project."""

from pathlib import Path

from evenhand import audits
from evenhand.config.options import DEFAULT_CONFIG
from evenhand.data.errors import InputError
from evenhand.plugin.folders import UPGRADE, has_audits, has_outdated_audits

AUDITS = Path(audits.__file__).parent


def _is_the_projects_own(folder: Path) -> bool:
    """Whether the project has code by this name, which the audits would shadow or take over."""
    if has_audits(folder):
        return False
    init = folder / "__init__.py"
    ours = init.exists() and init.read_bytes().startswith(b'"""The audits of a scorer.')
    modules = [file for file in folder.glob("*.py") if not file.name.startswith("test_")]
    return any(file != init or not ours for file in modules) or Path("src", folder).exists()


def init(folder: Path) -> None:
    """Write the audits, and a config beside them. No file that exists is changed."""
    if has_outdated_audits(folder):
        raise InputError(UPGRADE.format(folder))
    if _is_the_projects_own(folder):
        raise InputError(
            f"This project has code of its own named {folder}. Give the audits another name: "
            "evenhand init --folder fairness"
        )
    if any(folder.glob("test_*.py")) and not has_audits(folder):
        print(f"The tests that are in {folder}/ already will count as audits.")
    files = {folder / file.name: file for file in sorted(AUDITS.glob("*.py"))}
    files[folder.parent / DEFAULT_CONFIG] = Path(__file__).with_name("starter.toml")
    for path, source in files.items():
        if path.exists():
            print(f"kept  {path}")
        else:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(source.read_bytes())
            print(f"wrote {path}")
    print(f"Next: name your data in evenhand.toml, and run: pytest {folder}/")
