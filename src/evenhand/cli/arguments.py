"""Reading the command line. This is quick: each command loads what it needs when it is run."""

import argparse
import gc
import io
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from evenhand.config.options import declarations, given_options, with_negative_scale
from evenhand.data.errors import InputError, in_full, safe_message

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
        "train": "Train a scorer on every item, and save it.",
        "score": "Write a file of answers again, with a scorer's scores.",
        "sample": "Choose the responses that humans should rate.",
        "init": "Write audits/ and evenhand.toml here.",
    }.items():
        each[name] = choices.add_parser(name, help=text, description=text, allow_abbrev=False)
    for name in ("audit", "power", "train", "score", "sample"):
        each[name].add_argument("files", nargs="*", metavar="FILE", help="The same as --data.")
    for name in ("audit", "demo", "power", "train", "score", "sample"):
        for option, keywords in declarations(name):
            each[name].add_argument(f"--{option}", **keywords)
    for name in ("audit", "demo"):
        group = each[name].add_argument_group("as in pytest")
        for flags, has_value in PYTEST_OPTIONS.items():
            kind: dict[str, Any] = {"metavar": "VALUE"} if has_value else {"action": "count"}
            group.add_argument(*flags, dest=flags[0], **kind)
    each["init"].add_argument(
        "--folder", type=Path, default=Path("audits"), help="For the tests (default: audits)."
    )
    each["train"].add_argument(
        "--out", type=Path, required=True, help="A new folder for the model."
    )
    each["score"].add_argument(
        "--out", type=Path, required=True, help="A .csv, .tsv, .jsonl or .parquet file."
    )
    each["sample"].add_argument(
        "--size", type=int, required=True, metavar="N", help="How many ratings there can be in all."
    )
    each["sample"].add_argument("--out", type=Path, required=True, help="A new .csv file.")
    each["power"].add_argument(
        "--against", metavar="GROUP", help="Who gets the bias (default: female)."
    )
    each["power"].add_argument(
        "--size", type=float, action="append", help="The share of them that does. Repeatable."
    )
    return parser


def _for_pytest(parsed: argparse.Namespace) -> Iterator[str]:
    for (flag, *_), has_value in PYTEST_OPTIONS.items():
        if (value := vars(parsed)[flag]) is not None:
            joined = f"{flag}={value}" if flag.startswith("--") else f"{flag}{value}"
            yield from [joined] if has_value else [flag] * value


def _run(parsed: argparse.Namespace, files: list[str]) -> int:
    if parsed.command == "init":
        from .init import init

        init(parsed.folder)
        return 0
    from evenhand.data_contracts.validator import started_ahead
    from evenhand.engine import outputs

    options = given_options(parsed)
    options |= {"demo": True} if parsed.command == "demo" else {}
    options |= {"data": files + options.get("data", [])} if files else {}
    if parsed.command in ("score", "sample"):  # which check no contract
        from .commands import sample, score

        if parsed.command == "score":
            score(options, parsed.out)
        else:
            sample(options, parsed.size, parsed.out)
        return 0
    with started_ahead():
        if parsed.command in ("audit", "demo"):
            if not vars(parsed)["--collect-only"]:
                outputs.prepare(options)  # at once, in case the run is killed while pytest loads
            from .audit import run_audits

            return run_audits(options, list(_for_pytest(parsed)))
        from . import commands

        if parsed.command == "train":
            commands.train(options, parsed.out)
        else:
            commands.power(options, parsed.against, parsed.size)
    return 0


def _parsed(arguments: list[str]) -> tuple[argparse.Namespace, list[str]]:
    """With the further files. An audit that cannot start must not leave the last one's pass."""
    try:
        parsed, more = (parser := _parser()).parse_known_args(arguments)
        if unknown := [each for each in more if each.startswith("-") or "files" not in parsed]:
            parser.error(f"unrecognized arguments: {' '.join(unknown)}")
    except SystemExit as stop:
        if stop.code and {"audit", "demo"} & set(arguments):
            from evenhand.engine.outputs import after_a_typo

            after_a_typo(arguments)
        raise
    return parsed, more


def program() -> int:
    """`main` in a process of its own, where the garbage collector can be told to rest.

    An audit makes many objects and few cycles, so at its usual pace that takes a tenth of the time.
    """
    gc.set_threshold(1_000_000)
    if isinstance(sys.stdout, io.TextIOWrapper):  # not every terminal has every group's letters
        sys.stdout.reconfigure(errors="backslashreplace")
    code = main()
    gc.freeze()  # or Python would go through them all on its way out
    return code


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command, and return its exit code."""
    arguments = with_negative_scale(sys.argv[1:] if arguments is None else arguments)
    parsed, more = _parsed(arguments)
    try:
        return _run(parsed, [*getattr(parsed, "files", []), *more])
    except Exception as error:
        describe = in_full if given_options(parsed).get("show_errors") else safe_message
        message = error if isinstance(error, OSError) else describe(error)
        print(f"evenhand: error: {message}", file=sys.stderr)
        return USAGE_ERROR if isinstance(error, InputError) else 1
