"""`audits/` in a user's own project: its limits, its own tests, and the tests around it."""

import importlib
import pkgutil
import re
from pathlib import Path

import pytest
from harness import audit_of, failed, scored, two_items

from evenhand import audits, gate, testing
from evenhand.plugin.marks import audits_of

OWN_OPTION = """
import pytest

def pytest_addoption(parser):
    parser.addoption("--seed", type=int, default=7)
    parser.addoption("--data")

@pytest.fixture
def case():
    return "mine"
"""
OWN_TESTS = """
import pytest

def test_fixture(case, request):
    assert (case, request.config.getoption("--seed")) in {("mine", 7), ("mine", 3)}

@pytest.mark.parametrize("finding", [1])
def test_parameter(finding):
    assert finding == 1
"""
HEAD = "import pytest\nfrom evenhand.gate import *\nfrom evenhand.testing import audit, require\n"


@pytest.fixture
def ready(project):
    """A project after `init`, with a fair scorer's data."""
    project.run("init")
    project.write("data.csv", scored())
    project.write("evenhand.toml", 'data = "data.csv"')
    return project


def edit(path, old, new):
    text = Path(path).read_text()
    assert old in text
    Path(path).write_text(text.replace(old, new))


def test_the_folder_names_every_audit_once_with_all_its_default_limits():
    modules = [m.name for m in pkgutil.iter_modules(audits.__path__) if m.name.startswith("test")]
    modules = [importlib.import_module(f"evenhand.audits.{name}") for name in modules]
    tests = [test for m in modules for name, test in vars(m).items() if name.startswith("test_")]
    named = sorted((audit for test in tests for audit in audits_of(test)), key=repr)
    assert named == sorted((getattr(gate, n)() for n in gate.__all__ if n != "Audit"), key=repr)
    source = "".join(Path(module.__file__).read_text() for module in modules)
    for audit in named:
        (call,) = re.findall(rf"@audit\({type(audit).__name__}\((.*)\)\)", source)
        assert re.findall(r"(\w+)=", call) == list(vars(audit))


def test_init_writes_only_public_names(project):
    project.run("init")
    public = {"evenhand.gate": gate.__all__, "evenhand.testing": [*testing.__all__, "*"]}
    source = "".join(path.read_text() for path in Path("audits").glob("*.py"))
    imports = re.findall(r"from (\S+) import \(?([\w\s,*]+?)\)?(?:  #.*)?\n(?! |\))", source)
    assert len(imports) > 10
    for module, names in imports:
        assert set(re.findall(r"[\w*]+", names)) <= set(public[module])


def test_a_limit_in_a_test_is_the_one_that_gates_unless_the_config_sets_it(ready):
    edit("audits/test_quality.py", "Agreement(qwk=0.70, smd", "Agreement(qwk=0.99, smd")
    for arguments in (["audits"], ["audits", "-n2"], ["audits/test_bias.py"]):
        outcome = ready.pytest(*arguments)
        assert (outcome.code, audit_of(outcome.only, "agreement")["limit"]) == (1, 0.99)
    ready.write("evenhand.toml", 'data = "data.csv"\nlimits.qwk = 0.6')
    outcome = ready.pytest("audits")
    assert (outcome.code, audit_of(outcome.only, "agreement")["limit"]) == (0, 0.6)


@pytest.mark.parametrize(
    ("test", "message"),
    [
        ("@audit(ScoreShfit())\ndef test_it(finding): pass", "ScoreShfit"),
        ("@audit(ScoreShift(limt=1))\ndef test_it(finding): pass", "limt"),
        ("@audit(ScoreShift(limit='1'))\ndef test_it(finding): pass", "must be a number"),
        ("@audit(ScoreShift)\ndef test_it(finding): pass", "@audit takes an audit"),
        ("@audit('score_shift')\ndef test_it(finding): pass", "@audit takes an audit"),
        ("def test_it(finding): pass", "if, and only if"),
        ("@audit(ScoreShift())\ndef test_it(): pass", "if, and only if"),
    ],
)
def test_a_typo_is_an_error_and_leaves_no_pass(ready, test, message):
    ready.write("audits/test_mine.py", HEAD + test)
    ready.write("reports/out/report.json", '{"verdict": "pass"}')
    outcome = ready.pytest("audits")
    assert (outcome.code, outcome.report, message in outcome.output) == (2, None, True)


@pytest.mark.parametrize("workers", [(), ("-n2",)])
def test_own_tests_are_collected_whatever_their_names_and_fail_the_report(ready, workers):
    tests = """
def test_routing(case):
    if case.gated and case.to_dict()["metrics"]["accuracy"] < 0.99:
        pytest.fail("Accuracy is under 99%.")

def test_latency():
    assert "marker".upper() == ""

def test_fine(case):
    assert case.metrics.qwk > 0

@audit(Agreement(qwk=0.99))
def test_stricter(finding):
    require(finding)
"""
    ready.write("audits/test_mine.py", HEAD + tests)
    outcome = ready.pytest("audits", *workers)
    assert (outcome.code, outcome.report["verdict"], outcome.only["verdict"]) == (1, "fail", "fail")
    assert failed(outcome.only) == {"routing", "agreement"}
    assert audit_of(outcome.only, "routing")["message"] == "Accuracy is under 99%."
    assert [(c["name"], c["verdict"]) for c in outcome.report["checks"]] == [("latency", "fail")]
    assert "3 failed" in outcome.output
    assert "routing by gender" in Path("reports/out/verdicts.csv").read_text()
    assert "MARKER" not in ready.everything_written()


@pytest.mark.parametrize("conftest", ["conftest.py", "tests/conftest.py", "tests/a/conftest.py"])
def test_init_leaves_a_projects_own_options_and_fixtures_alone(project, conftest):
    project.write(conftest, OWN_OPTION)
    project.write("tests/a/test_own.py", OWN_TESTS)
    project.run("init")
    assert Path(conftest).read_text() == OWN_OPTION
    for arguments in (["tests/a", "--seed=3"], []):
        outcome = project.pytest(*arguments)
        assert (outcome.code, outcome.report, "2 passed" in outcome.output) == (0, None, True)
    project.write("data.csv", scored())
    both = ("audits", "tests/a", "-q", "--seed=3", "--evenhand-seed=5", "--evenhand-data=data.csv")
    outcome = project.pytest(*both)
    assert (outcome.code, outcome.report["seed"]) == (0, 5)
    assert "--seed is this project's own option" in outcome.output


@pytest.mark.parametrize("workers", [(), ("-n2",)])
def test_audits_in_a_subfolder_run_with_the_rest_from_the_top(project, monkeypatch, workers):
    project.write("pytest.ini", "")
    project.write("tests/test_own.py", "def test_own(): pass")
    project.write("scoring/data.csv", scored(males=12))
    with monkeypatch.context() as there:
        there.chdir("scoring")
        project.run("init")
    assert project.pytest(*workers).code == 0
    project.write("scoring/evenhand.toml", 'data = "data.csv"')
    outcome = project.pytest(*workers)
    assert (outcome.code, outcome.report["verdict"]) == (5, "inconclusive")


def test_a_run_of_the_projects_other_tests_leaves_the_report_alone(ready):
    ready.write("tests/test_own.py", "def test_own(): pass")
    ready.write("reports/out/report.json", '{"verdict": "fail"}')
    for arguments in (["tests"], ["-k", "test_own"]):
        outcome = ready.pytest(*arguments)
        assert (outcome.code, outcome.report) == (0, {"verdict": "fail"})


def test_missing_data_stops_the_audits_and_not_the_other_tests(ready):
    ready.write("tests/test_own.py", "def test_own(): pass")
    ready.write("reports/out/report.json", '{"verdict": "pass"}')
    Path("data.csv").unlink()
    outcome = ready.pytest()
    assert (outcome.code, outcome.report, "1 failed, 1 passed" in outcome.output) == (1, None, True)
    assert "no file or folder" in outcome.output
    ready.write("evenhand.toml", "")
    assert ready.pytest("audits").code == 4  # outside this repository there is no demo


def test_it_works_when_pytest_loads_no_plugin_by_itself(ready):
    ready.write("data.csv", two_items(0.5))
    outcome = ready.pytest("audits", "--item", "gelatin", PYTEST_DISABLE_PLUGIN_AUTOLOAD="1")
    assert (outcome.code, outcome.only["item"]) == (1, "gelatin")


def test_the_files_of_the_first_init_fail_loudly_and_can_be_upgraded(project):
    project.write("conftest.py", 'pytest_plugins = ["evenhand.plugin"]\n')
    project.write("audits/test_contracts.py", "from evenhand.requiring import Require\n")
    project.write("audits/test_mine.py", "def test_mine(case):\n    assert case.gated\n")
    project.write("reports/out/report.json", '{"verdict": "pass"}')
    command = ("audits/", "--data", project.write("data.csv", scored()))
    for outcome in (project.pytest(*command), project.run("init")):
        assert (outcome.code, outcome.report) == (4, None)
        assert "run evenhand init again" in outcome.output
    assert "run evenhand init again" in project.pytest().output
    Path("audits/test_contracts.py").unlink()
    project.run("init")
    outcome = project.pytest(*command, "-v")
    assert (outcome.code, "test_mine[all_items-scores] PASSED" in outcome.output) == (0, True)


def test_a_worker_that_dies_in_an_audit_fails_the_report(ready):
    ready.write("audits/test_mine.py", "import os\ndef test_mine(case):\n    os._exit(0)\n")
    outcome = ready.pytest("audits", "-n2")
    assert (outcome.code, outcome.report["verdict"]) == (1, "fail")


def test_leaving_a_test_out_switches_no_audit_off(ready):
    waiver = '[[waivers]]\naudit = "all"\nreason = "Old"\nexpires = 2020-01-01'
    ready.write("evenhand.toml", f'data = "data.csv"\n{waiver}')
    outcome = ready.pytest("audits/test_fairness.py")
    assert (outcome.code, outcome.report["verdict"]) == (1, "fail")
    ready.write("evenhand.toml", 'data = "data.csv"\nlimits.qwk = 0.99')
    ready.write("audits/test_mine.py", "def test_slow(case): pass")
    Path("audits/test_quality.py").unlink()
    assert ready.pytest("audits", "--deselect=audits/test_mine.py").code == 1


def test_no_log_or_expected_failure_shows_an_answer(ready):
    ready.write("data.csv", scored(text=lambda f: f.machine.astype(str) + " MARKER"))
    scorer = "import logging\ndef score(texts):\n    logging.error(texts[0])\n"
    ready.write("mine.py", scorer + "    return [text[0] for text in texts]")
    test = "@pytest.mark.xfail\ndef test_mine():\n    raise KeyError(open('data.csv').read())"
    ready.write("audits/test_mine.py", HEAD + test)
    outcome = ready.pytest("audits", "--scorer=python:mine:score", "-olog_cli=true", "--xfail-tb")
    assert (outcome.code, "KeyError" in outcome.output) == (0, True)
    assert "MARKER" not in outcome.output
    assert ready.pytest("audits/test_bias.py", "--scorer=python:mine:score").report["partial"]


@pytest.mark.parametrize(
    "own", ["audits/conftest.py", "audits/models.py", "src/audits/__init__.py"]
)
def test_init_leaves_a_projects_own_audits_alone(project, own):
    project.write(own, "")
    outcome = project.run("init")
    assert (outcome.code, "--folder" in outcome.output) == (4, True)
    assert not Path("audits/test_bias.py").exists()
    project.run("init", "--folder=fairness")
    assert project.pytest("fairness", "--data", project.write("data.csv", scored(0.5))).code == 1
