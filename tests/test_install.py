"""The package as users install it, the CI recipes, and the rules of the layout."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from harness import scored

ROOT = Path(__file__).parents[1]


def check(*command, **options):
    return subprocess.run(
        list(map(str, command)), check=True, capture_output=True, text=True, **options
    ).stdout


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_installed_beside_the_users_own_packages(project, outside, tmp_path_factory, source):
    git, work = outside(shutil.which("git"), "git"), tmp_path_factory.mktemp(source)
    ignored = shutil.ignore_patterns(".*", "build", "out", "*.egg-info", "__pycache__")
    checkout = shutil.copytree(ROOT, work / "checkout", ignore=ignored)
    pip = (sys.executable, "-m", "pip", "--quiet")
    if source == "wheel":
        check(*pip, "wheel", "--no-deps", "--no-build-isolation", "-w", work, checkout)
        (target,) = work.glob("*.whl")
    else:
        for step in (
            ["init"],
            ["add", "."],
            ["-c", "user.name=t", "-c", "user.email=t@example.org", "commit", "-mt"],
        ):
            check(git, *step, cwd=checkout)
        target = f"git+{checkout.as_uri()}"
    check(*pip, "install", "--no-deps", "--no-build-isolation", "--target", work / "site", target)
    shutil.rmtree(checkout)
    assert {path.name.split("-")[0] for path in (work / "site").iterdir()} == {"bin", "evenhand"}

    environment = os.environ | {"PYTHONPATH": str(work / "site")}
    for name in ("scorers", "reports"):
        project.write(f"{name}/__init__.py", "raise ImportError('the user has one too')")
    where = check(
        sys.executable, "-c", "import evenhand.scorers as s; print(s.__file__)", env=environment
    )
    assert where.startswith(str(work))
    project.write("data.csv", scored(0.5))
    runs = [
        ("evenhand", "init"),
        ("pytest", "audits/", "--data=data.csv"),
        ("evenhand", "audit", "data.csv"),
        ("evenhand", "demo", "--item=gelatin"),
    ]
    assert [project.spawn(*run, env=environment).code for run in runs] == [0, 1, 1, 0]


def test_nothing_heavy_loads_before_it_is_used():
    def loaded(code):
        return set(check(sys.executable, "-c", f"import sys; {code}; print(*sys.modules)").split())

    heavy = {"torch", "openai", "great_expectations", "pandas", "sklearn", "jinja2"}
    assert not loaded("import evenhand.cli, evenhand.plugin") & {*heavy, "numpy"}
    assert not loaded("import evenhand; evenhand.audit([0, 1], [0, 1], list('mf'))") & {
        "pytest",
        *heavy - {"jinja2"},
    }
    assert not loaded("import evenhand.scorers.specs, evenhand.scorers.tasks") & heavy


def test_the_github_recipe_passes_actionlint(outside):
    program = outside(shutil.which("actionlint"), "actionlint")
    assert check(program, ROOT / "docs/ci/github.yml", ROOT / "docs/ci/scheduled.yml") == ""


@pytest.mark.parametrize(("first", "code"), [("", 4), ("true", 0)])
def test_the_github_recipe_fails_without_its_baseline(project, first, code):
    step = (ROOT / "docs/ci/github.yml").read_text().split("Audit the scorer\n        run: |")[1]
    project.write("evenhand.toml", f'data = "{project.write("a.csv", scored())}"')
    script = f'evenhand() {{ "{sys.executable}" -m evenhand "$@"; }}' + step.split("\n\n")[0]
    ran = subprocess.run(["bash", "-ec", script], env=os.environ | {"FIRST_RELEASE": first})
    assert ran.returncode == code
