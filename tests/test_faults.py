"""After any fault, the next run gives the clean verdict, and no report says `pass` wrongly."""

import errno
import os
import random
import resource
import shutil
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pytest
from harness import scored, written

from evenhand.data_contracts import validator

ARGUMENTS = ("audit", "data.csv", "--scorer=ngram", "--study")


@pytest.fixture
def clean(project):
    """A biased scorer's clean run; then the folder as an earlier run that passed would leave it."""
    project.write("evenhand.toml", "[experiment]\nseeds = 2")
    project.write("data.csv", written(bias=True))
    before, outcome = Path("data.csv").read_bytes(), project.run(*ARGUMENTS)
    assert outcome.code == 1
    shutil.rmtree(".evenhand-cache")
    stale(project)
    yield outcome
    assert project.run(*ARGUMENTS).essence == outcome.essence
    assert Path("data.csv").read_bytes() == before


def stale(project):
    for name in ("report.html", "summary.md", "verdicts.csv"):
        project.write(f"reports/out/{name}", "PASS")
    project.write("reports/out/report.json", '{"verdict": "pass"}')


def says_pass(project):
    files = [path for path in (project.path / "reports/out").iterdir() if path.is_file()]
    return any(path.read_bytes() in (b"PASS", b'{"verdict": "pass"}') for path in files)


def test_killed_at_random_points(project, clean):
    rng = random.Random(0)
    for sent in (signal.SIGKILL, signal.SIGINT, signal.SIGKILL, signal.SIGTERM):
        stale(project)
        process = project.start("evenhand", *ARGUMENTS)
        while Path("reports/out/verdicts.csv").exists() and process.poll() is None:
            time.sleep(0.002)
        time.sleep(rng.uniform(0, 4))
        process.send_signal(sent)
        outcome = project.finish(process)
        assert outcome.code != 0
        assert not says_pass(project)
        assert outcome.report is None or outcome.report["verdict"] == "fail"


def test_a_killed_run_keeps_its_finished_folds(project, clean):
    process = project.start("evenhand", *ARGUMENTS)
    while len(list(project.path.glob(".evenhand-cache/predictions/[0-9a-f]*"))) < 3:
        assert process.poll() is None
        time.sleep(0.001)
    process.kill()
    project.finish(process)
    kept = len(list(project.path.glob(".evenhand-cache/predictions/[0-9a-f]*")))
    assert f"{kept} cached" in project.run(*ARGUMENTS).output


def test_a_full_disk(project, clean):
    def no_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (900, 900))

    outcome = project.spawn("evenhand", *ARGUMENTS, "-s", preexec_fn=no_room)
    assert (outcome.code, outcome.report) == (3, None)
    assert "cannot write the reports" in outcome.output
    assert not says_pass(project)
    assert not list(project.path.rglob("*.partial"))


def test_a_read_only_report_folder(project, clean, monkeypatch):
    def refuse(path, **_):  # as chmod would, for a user who is not root
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), str(path))

    with monkeypatch.context() as patched:
        patched.setattr(Path, "unlink", refuse)
        patched.setattr(project, "_outcome", lambda *result: result)
        code, output = project.run(*ARGUMENTS)
    assert (code, "Cannot write reports to reports/out" in output) == (4, True)
    assert not says_pass(project)


def test_corrupt_cache_entries(project, clean):
    project.run(*ARGUMENTS)
    first, second, third, fourth, *rest = sorted(project.path.glob(".evenhand-cache/predictions/*"))
    first.write_bytes(b"\xff\0")
    second.write_text(second.read_text()[:-20])
    third.write_text(third.read_text().replace("1.", "2."))
    shutil.copy(rest[0], fourth)
    outcome = project.run(*ARGUMENTS)
    assert f"{len(rest)} cached" in outcome.output
    assert outcome.essence == clean.essence


def test_two_runs_at_once(project, clean):
    processes = [project.start("evenhand", *ARGUMENTS) for _ in range(2)]
    assert [project.finish(process).essence for process in processes] == [clean.essence] * 2


def test_an_input_in_the_report_folder_is_never_overwritten(project):
    project.write("out/verdicts.csv", "human,machine,gender\n")
    assert project.run("audit", "out/verdicts.csv", "--report-dir=out").code == 4
    assert Path("out/verdicts.csv").read_text() == "human,machine,gender\n"


def test_a_reader_that_stops_reading_is_no_pass(project):
    process = project.start("evenhand", "audit", project.write("data.csv", scored(0.5)))
    process.stdout.close()
    assert process.wait(300) != 0


def test_the_contracts_hold_if_the_process_that_was_started_ahead_dies(project, monkeypatch):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with suppress(BrokenPipeError), subprocess.Popen([sys.executable, "-c", ""], **pipes) as dead:
        monkeypatch.setattr(validator, "_ahead", [dead])
        outcome = project.audit(scored(id="same"))
    assert (outcome.code, "an id that repeats" in outcome.output) == (1, True)
