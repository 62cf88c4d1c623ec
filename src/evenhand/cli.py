"""The command line. `audit` and `demo` run the very tests that `pytest audits/` does."""

import argparse
import os
import sys
import tempfile
from collections.abc import Sequence
from importlib import resources
from pathlib import Path
from typing import Any

from . import commands, outputs
from .errors import InputError, safe_message
from .options import add_options, given_options

USAGE_ERROR = 4
# The options of pytest that `audit` and `demo` pass on, and whether each takes a value.
PYTEST_OPTIONS = {
    ("-k",): True,
    ("-n", "--numprocesses"): True,
    ("-r",): True,
    ("--junitxml", "--junit-xml"): True,
    ("--tb",): True,
    ("--maxfail",): True,
    ("--color",): True,
    ("--durations",): True,
    ("-x", "--exitfirst"): False,
    ("-q", "--quiet"): False,
    ("-v", "--verbose"): False,
    ("-l", "--showlocals"): False,
    ("-s",): False,
    ("--collect-only", "--co"): False,
}


class Parser(argparse.ArgumentParser):
    """Exits with pytest's code for a usage error."""

    def error(self, message: str) -> Any:
        self.exit(USAGE_ERROR, f"evenhand: error: {message}\nSee: {self.prog} --help\n")


class Version(argparse.Action):
    """Looks the version up only when it is asked for."""

    def __call__(self, parser: argparse.ArgumentParser, *_: Any) -> None:
        from importlib.metadata import version

        print("evenhand", version("evenhand"))
        parser.exit()


def _parser() -> Parser:
    parser = Parser(
        "evenhand", description="Fail the build when a scorer treats a group of students worse."
    )
    parser.add_argument("--version", action=Version, nargs=0, help="Print the version.")
    choices = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    each = {}
    for name, text in {
        "audit": "Audit a scorer on a file of responses.",
        "demo": "Run the same audits on synthetic demo data.",
        "power": "Show how often the gate would catch biases planted in your scores.",
        "train": "Fine-tune bert or gpt, and save a model that hf: can load.",
        "init": "Write conftest.py, audits/ and evenhand.toml here.",
    }.items():
        each[name] = choices.add_parser(name, help=text, description=text, allow_abbrev=False)
    for name in ("audit", "power", "train"):
        each[name].add_argument("files", nargs="*", metavar="FILE", help="The same as --data.")
    for name in ("audit", "demo", "power", "train"):
        add_options(each[name].add_argument)
    for name in ("audit", "demo"):
        group = each[name].add_argument_group("as in pytest")
        for flags, has_value in PYTEST_OPTIONS.items():
            kind: dict[str, Any] = {"metavar": "VALUE"} if has_value else {"action": "count"}
            group.add_argument(*flags, dest=flags[0], **kind)
    each["train"].add_argument(
        "--out", type=Path, required=True, help="A new folder for the model."
    )
    each["power"].add_argument(
        "--against", metavar="GROUP", help="Who gets the bias (default: female)."
    )
    each["power"].add_argument(
        "--size", type=float, action="append", help="The share of them that does. Repeatable."
    )
    return parser


class ShortPaths:
    """Has pytest name a test `audits/test_bias.py`, and not by its way to the installed package."""

    def pytest_collection(self, session: Any) -> None:
        session.config.cwd_relative_nodeid = lambda nodeid: nodeid
        session.config.pluginmanager.getplugin(
            "terminalreporter"
        ).startpath = session.config.rootpath


def _pytest(parsed: argparse.Namespace, options: dict[str, Any]) -> int:
    if not vars(parsed)["--collect-only"]:
        outputs.prepare(options)  # at once, in case the run is killed while pytest loads
    import pytest

    audits = str(resources.files("evenhand.audits").joinpath("__init__.py").parent)  # type: ignore[attr-defined]
    # Nothing of the project that this runs in, such as its conftest or pytest.ini, has a say.
    os.environ.pop("PYTEST_ADDOPTS", None)
    arguments = [
        audits,
        "--noconftest",
        f"--config-file={os.devnull}",
        f"--rootdir={Path(audits).parent}",
    ]
    arguments += ["--import-mode=importlib", "--assert=plain", "--no-header", "-pno:cacheprovider"]
    arguments += ["--disable-plugin-autoload", "-pevenhand.plugin", "-ppytest_benchmark.plugin"]
    arguments += [
        f"--benchmark-storage={tempfile.gettempdir()}"
    ]  # or it makes an empty folder here
    arguments += ["-pxdist.plugin"] * (vars(parsed)["-n"] is not None)
    for (flag, *_), has_value in PYTEST_OPTIONS.items():
        if (value := vars(parsed)[flag]) is not None:
            joined = f"{flag}={value}" if flag.startswith("--") else f"{flag}{value}"
            arguments += [joined] if has_value else [flag] * value
    for key, value in options.items():
        for each in value if isinstance(value, list) else [value]:
            arguments.append(f"--{key.replace('_', '-')}" + ("" if each is True else f"={each}"))
    return int(pytest.main(arguments, [ShortPaths()]))


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command, and return its exit code."""
    parsed, more = (parser := _parser()).parse_known_args(arguments)
    if unknown := [each for each in more if each.startswith("-") or "files" not in parsed]:
        parser.error(f"unrecognized arguments: {' '.join(unknown)}")
    try:
        if parsed.command == "init":
            commands.init(Path())
            return 0
        options = given_options(parsed)
        if files := [*getattr(parsed, "files", []), *more]:
            options["data"] = files + options.get("data", [])
        if parsed.command == "train":
            commands.train(options, parsed.out)
        elif parsed.command == "power":
            commands.power(options, parsed.against, parsed.size)
        else:
            return _pytest(parsed, options | ({"demo": True} if parsed.command == "demo" else {}))
    except Exception as error:
        message = error if isinstance(error, OSError) else safe_message(error)
        print(f"evenhand: error: {message}", file=sys.stderr)
        return USAGE_ERROR if isinstance(error, InputError) else 1
    return 0
