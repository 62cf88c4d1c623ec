"""The commands that do not run pytest: `init`, `train` and `power`."""

import sys
from collections.abc import Sequence
from importlib import resources
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .config import read_config
from .errors import EvenhandError, InputError

if TYPE_CHECKING:
    from .plan import Plan

PLUGIN_LINE = 'pytest_plugins = ["evenhand.plugin"]\n'


def init(folder: Path) -> None:
    """Write the conftest, the audits and a config. No file that exists is replaced."""
    audits = [f for f in resources.files("evenhand.audits").iterdir() if f.name.endswith(".py")]
    files = {Path("audits", file.name): file.read_bytes() for file in audits}
    files[Path("evenhand.toml")] = resources.files("evenhand").joinpath("starter.toml").read_bytes()
    files[Path("conftest.py")] = PLUGIN_LINE.encode()
    for name, content in sorted(files.items()):
        if (path := folder / name).exists():
            print(f"kept  {name}")
        else:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
            print(f"wrote {name}")
    conftest = (folder / "conftest.py").read_bytes()
    if b"pytest_plugins" not in conftest:
        with (folder / "conftest.py").open("a") as file:
            file.write(f"\n{PLUGIN_LINE}")
        print("added the plugin to conftest.py")
    elif b"evenhand.plugin" not in conftest:
        print('Add "evenhand.plugin" to pytest_plugins in conftest.py.')
    print("Next: name your data in evenhand.toml, and run: pytest audits/")


def _plan(options: dict[str, Any]) -> "Plan":
    from .plan import Plan
    from .settings import settle

    plan = Plan(settle(read_config(options), options))
    if failed := [c.message for c in plan.contracts + plan.split_contracts if not c.passed]:
        raise EvenhandError("\n".join(failed))
    if len(plan.candidates) > 1:
        raise InputError("Name one scorer with --scorer.")
    if plan.settings.demo:
        print("The demo data is synthetic, and shows nothing about real students.")
    return plan


def train(options: dict[str, Any], target: Path) -> None:
    """Fine-tune on one item's rows, less those of a test split, and save the model."""
    if target.exists() and (target.is_file() or any(target.iterdir())):
        raise InputError(f"{target} already exists. Give --out a new folder.")
    import numpy as np

    from .progress import Progress
    from .scoring import Corpus, Task
    from .splits import balancing_weights

    plan = _plan(options)
    (scorer,), data = plan.candidates.values(), plan.responses
    if scorer.save is None or data.text is None:
        raise InputError("evenhand train saves bert and gpt models. Name one with --scorer.")
    if len(plan.items) > 1 and not scorer.one_model:
        raise InputError("Name one item with --item, or set one_model = true for the scorer.")
    rows = np.concatenate([data.by_item[item] for item in plan.items])
    rows = data.canonical(rows[data.kept[rows] & (True if data.test is None else ~data.test[rows])])
    if len(rows) < 2:
        raise InputError("There are under 2 rows to train on.")
    codes, train_rows = np.unique(data.text.codes[rows], return_inverse=True)
    corpus, scores = Corpus(tuple(data.text.names[c] for c in codes), len(codes)), data.human[rows]
    group = data.groups[plan.by].codes[rows]
    weights = balancing_weights(group, scores) if scorer.balanced else np.ones(len(rows))
    item = plan.items[0] if len(plan.items) == 1 else None
    task = Task(corpus, item, data.scale(item), plan.settings.seed, (), train_rows, scores, weights)
    with Progress(f"evenhand: {scorer.name}", 1, sys.stderr).shown():
        scorer.save(task, target, data.id_names(rows))
    print(f"Trained on {len(rows):,} responses. Audit it with --scorer=hf:{target}")


def power(options: dict[str, Any], against: str | None, sizes: Sequence[float] | None) -> None:
    """Plant biases in the scorer's own scores, and say how often the gate catches them."""
    import numpy as np

    from . import parts
    from . import power as simulated
    from .gate.case import Key
    from .labels import choose
    from .outputs import protect_inputs
    from .run import Run
    from .splits import MIXED

    if not all(0 < size <= 1 for size in sizes or ()):
        raise InputError("--size is a share of the group's responses, such as 0.1.")
    plan = _plan(options | {"study": False})
    protect_inputs(
        plan.settings.report_dir, {"data": plan.settings.data, "scores": plan.settings.scores}
    )
    if plan.pair is None:
        raise InputError(f"There are not two groups of {plan.by} with 10 or more students.")
    run, data = Run(plan), plan.responses
    keys = [key for key in plan.keys if key.by == plan.by and key.training in (None, MIXED)]
    others = [code for code, item in enumerate(data.items) if item not in plan.items]
    whole = run.case(Key(None, keys[0].scorer, keys[0].training, plan.by), others)
    names = whole.sample.names
    group = names.index(choose(against, names, "group")) if against else plan.pair[1]
    if not np.any(whole.scored.group == group):
        raise InputError(f"The group {names[group]} has no scored responses.")
    cases = [run.case(key) for key in keys]
    found = simulated.power(
        cases, whole, group, sorted(sizes or simulated.SIZES), plan.settings.seed
    )
    found |= {"items": plan.items, "synthetic": plan.settings.demo}
    print(*parts.power_files(found, plan.settings.report_dir), sep="\n")
    run.finish()
