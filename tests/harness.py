"""Synthetic responses, and a project to run evenhand in."""

import json
import multiprocessing
import os
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd
import pytest
import verdicts

from evenhand import cli
from evenhand.data import demo

WARM = multiprocessing.get_context("forkserver")
WARM.set_forkserver_preload(["great_expectations", "pytest"])


def run_pytest(folder, arguments, environment, log):
    os.chdir(folder)
    os.environ.clear()
    os.environ.update({k: v for k, v in environment.items() if not k.startswith("PYTEST_XDIST")})
    with Path(log).open("w") as file:
        os.dup2(file.fileno(), 1)
        os.dup2(file.fileno(), 2)
    for name in [name for name in sys.modules if name.startswith("evenhand")]:
        del sys.modules[name]  # pytest loads the plugin itself
    sys.exit(pytest.main(arguments))


def scored(docked=0.0, males=150, females=150, seed=1, **columns):
    """One item with machine scores. This share of the females' are docked a level."""
    rng = np.random.default_rng(seed)
    data = verdicts.biased(rng, "docked", docked, males=males, females=females)
    frame = pd.DataFrame(data).rename(columns={"group": "gender"})
    return frame.assign(**{"id": [f"s{n:04}" for n in range(len(frame))], **columns})


def two_items(docked=0.0):
    """The same students on "gelatin", which may be biased, and on "falling weights"."""
    parts = scored(docked, item="gelatin"), scored(seed=2, item="falling weights")
    return pd.concat(parts, ignore_index=True)


def written(items=("gelatin",), every=3, bias=False):
    """Part of the demo data, with answers and no machine scores."""
    frame = pd.DataFrame(demo.generate(plant_bias=bias)).astype({"human": int})
    frame = frame[frame["item"].isin(items) & (frame.gender != "")]
    return frame[frame.id.str[-4:].astype(int) % every == 0].reset_index(drop=True)


@dataclass
class Outcome:
    code: int
    output: str
    report: dict | None

    def case(self, item=None, **key):
        (found,) = (
            case
            for case in self.report["cases"]
            if case["item"] == item and all(case[k] == v for k, v in key.items())
        )
        return found

    @property
    def only(self):
        (found,) = (case for case in self.report["cases"] if case["gated"])
        return found

    @property
    def essence(self):
        """What must not depend on how the file was saved."""
        return self.code, self.report["cases"], self.report["rows"]


def audit_of(case, name):
    (found,) = (audit for audit in case["audits"] if audit["name"] == name)
    return found


def failed(case):
    return {audit["name"] for audit in case["audits"] if audit["verdict"] == "fail"}


@dataclass
class Project:
    path: Path
    capture: object

    def write(self, name, content):
        path = self.path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, pd.DataFrame):
            content = content.to_csv(index=False)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return name

    def _outcome(self, code, output):
        path = self.path / "reports/out/report.json"
        return Outcome(code, output, json.loads(path.read_text()) if path.exists() else None)

    def run(self, *arguments):
        """The command line, in this process."""
        self.capture.readouterr()
        try:
            with mock.patch.dict(os.environ):
                os.environ.pop("PYTEST_XDIST_WORKER", None)
                code = cli.main([str(argument) for argument in arguments])
        except SystemExit as stopped:
            code = stopped.code
        return self._outcome(code, "".join(self.capture.readouterr()))

    def audit(self, data, *arguments, config=None):
        if config is not None:
            self.write("evenhand.toml", config)
        name = self.write("data.csv", data) if isinstance(data, pd.DataFrame) else data
        return self.run("audit", name, *arguments)

    def start(self, module, *arguments, **options):
        command = [sys.executable, "-m", module, *map(str, arguments)]
        streams = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        return subprocess.Popen(command, cwd=self.path, **streams, **options)

    def finish(self, process):
        output = process.communicate(timeout=300)[0]
        return self._outcome(process.returncode, output)

    def spawn(self, module, *arguments, **options):
        """`python -m evenhand` or `python -m pytest`, in a process of its own."""
        return self.finish(self.start(module, *arguments, **options))

    def pytest(self, *arguments, **environment):
        """`python -m pytest`, in a new process that has the slow libraries loaded already."""
        with tempfile.NamedTemporaryFile("r") as log:
            given = (self.path, [*map(str, arguments)], dict(os.environ, **environment), log.name)
            (process := WARM.Process(target=run_pytest, args=given)).start()
            process.join(300)
            process.kill()
            return self._outcome(process.exitcode, log.read())

    def everything_written(self):
        folders = (self.path / "reports", self.path / ".evenhand-cache")
        files = [p for folder in folders for p in folder.rglob("*") if p.is_file()]
        return "".join(p.read_text(errors="replace") for p in [*files, *self.path.glob("*.xml")])
