"""Reading `evenhand.toml`. This is quick, so that a run can find its report folder at once."""

import re
import tomllib
from contextlib import suppress
from pathlib import Path
from typing import Any

from evenhand.data.errors import InputError
from evenhand.data.files import read_text

from .options import DEFAULT_CONFIG

PATHS = ("data", "scores", "suite", "word_lists", "report_dir", "cache_dir", "private_rows")
REPORT_DIR = re.compile(r"""(?im)^\s*report[-_]dir\s*=\s*["']([^"'\\]+)["']""")
SCORERS_PATHS = ("prompt", "system_prompt", "reply_schema")


def legible_config(options: dict[str, Any]) -> dict[str, Any]:
    """The config or, if it has a fault, at least its report folder."""
    with suppress(InputError):
        return read_config(options)
    with suppress(OSError, InputError, TypeError):
        path = Path(options.get("audit_config", DEFAULT_CONFIG))
        if found := REPORT_DIR.search(read_text(path)):
            return {"report_dir": str(path.parent / found[1])}
    return {}


def read_config(options: dict[str, Any]) -> dict[str, Any]:
    """The config that the options name, with its paths taken from its own folder.

    The demo ignores the default config, which describes the user's own data.
    """
    path = Path(options.get("audit_config", DEFAULT_CONFIG))
    if "audit_config" not in options and (options.get("demo") or not path.exists()):
        return {}
    try:
        config = tomllib.loads(read_text(path))
    except OSError as error:
        raise InputError(f"Cannot read the config {path}: {error.strerror}.") from None
    except tomllib.TOMLDecodeError as error:
        advice = "Text goes in straight quotes, and a Windows path in 'single' ones."
        raise InputError(f"{path} is not valid TOML: {error}. {advice}") from None
    config = {key.lower().replace("-", "_"): value for key, value in config.items()}
    if "show_errors" in config:  # a config is shared, and ends up in CI
        raise InputError(f"show_errors cannot be set in {path}. Pass --show-errors for one run.")

    def beside(value: Any) -> Any:
        if isinstance(value, list):
            return [beside(each) for each in value]
        return str(path.parent / Path(value).expanduser()) if isinstance(value, str) else value

    for table in tables.values() if isinstance(tables := config.get("scorers"), dict) else ():
        for key in table if isinstance(table, dict) else ():
            if key.lower().replace("-", "_") in SCORERS_PATHS:
                table[key] = beside(table[key])
    is_report = str(config.get("compare_with")).lower().endswith(".json")
    paths = (*PATHS, "compare_with") if is_report else PATHS
    return config | {key: beside(config[key]) for key in paths if key in config}
