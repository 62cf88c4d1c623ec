"""Running the user's own code, and `sklearn:`."""

import numbers
import pkgutil
import sys
import traceback
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from evenhand.data.arrays import Floats
from evenhand.data.errors import LEFT_OUT, EvenhandError, InputError, ScorerError, in_full
from evenhand.data.scale import Scale

from .protocol import Scores, Task


def resolve(target: str) -> Any:
    """Import `MODULE:NAME`, with the working directory on the path."""
    if ":" not in target:
        raise InputError(
            f"Name the scorer as MODULE:NAME, such as my_scorer:score, not {target!r}."
        )
    if str(Path.cwd()) not in sys.path:
        sys.path.insert(0, str(Path.cwd()))
    try:
        return pkgutil.resolve_name(target)
    except (Exception, SystemExit) as error:  # no answer has reached this code, so it can be quoted
        raise InputError(f"Cannot import {target}: {type(error).__name__}: {error}") from None


def spec_of(code: object) -> str:
    """The spec that would name this function or estimator. Only an unfitted one is a recipe."""
    kind = "python"
    if hasattr(code, "fit") and hasattr(code, "get_params") and not isinstance(code, type):
        from sklearn.exceptions import NotFittedError
        from sklearn.utils.validation import check_is_fitted

        try:
            check_is_fitted(code)
        except NotFittedError:
            kind = "sklearn"
        except AttributeError:  # it only looks like one of scikit-learn's, so it cannot be cloned
            pass
    named = code if hasattr(code, "__qualname__") else type(code)
    return f"{kind}:{named.__module__}:{named.__qualname__}"


@contextmanager
def guarded(name: str) -> Iterator[None]:
    """Say where the user's code failed, and not what it said: that may quote an answer."""
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except (EvenhandError, KeyboardInterrupt):
        raise
    except BaseException as error:  # sys.exit(0) and pytest.skip() are failures too
        frame = traceback.extract_tb(error.__traceback__)[-1]
        where = f"{type(error).__name__} at {frame.filename}:{frame.lineno}"
        failure = ScorerError(f"The scorer {name} raised {where}. {LEFT_OUT}")
        failure.detail = in_full(error)
    else:
        return
    raise failure  # out here, so that it does not keep the first one alive


def flat(returned: Any, expected: int, name: str) -> Any:
    """One cell for each answer."""
    cells = np.array(list(returned) if isinstance(returned, Iterator) else returned, dtype=object)
    if cells.shape not in ((expected,), (expected, 1)):
        got = f"{len(cells):,} scores" if cells.ndim == 1 else "no flat list of scores"
        raise ScorerError(f"The scorer {name} returned {got} for {expected:,} answers.")
    return cells.ravel()


def as_scores(returned: Any, expected: int, scale: Scale, name: str) -> Floats:
    """Numbers, or the levels' names. None and NaN are responses that got no score."""
    scores = [
        float(cell) if isinstance(cell, numbers.Real | np.bool_) else scale.read(str(cell))
        for cell in (np.nan if cell is None else cell for cell in flat(returned, expected, name))
    ]
    if wrong := scores.count(None):
        raise ScorerError(
            f"The scorer {name} returned strings or other values that are not scores, for "
            f"{wrong:,} of {expected:,} answers. Return numbers, or None for no score."
        )
    return np.array(scores, float)


@dataclass(frozen=True)
class Pipeline:
    """Trains a clone of the user's scikit-learn estimator for each task."""

    name: str
    estimator: Any

    @classmethod
    def of(cls, name: str, given: Any) -> "Pipeline":
        """From an estimator, or a function that makes one."""
        if isinstance(given, type) or (callable(given) and not hasattr(given, "fit")):
            with guarded(name):
                given = given()
        if not all(hasattr(given, method) for method in ("fit", "predict", "get_params")):
            raise InputError(f"{name} is not a scikit-learn estimator.")
        return cls(name, given)

    def score(self, task: Task) -> Scores:
        from sklearn.base import clone, is_classifier

        with guarded(self.name):
            model = clone(self.estimator)
            unseeded = [
                k for k, v in model.get_params().items() if "random_state" in k and v is None
            ]
            model.set_params(**dict.fromkeys(unseeded, task.seed % 2**32))
            levels, classes = np.array(task.scale.levels), is_classifier(model)
            by_index = classes and bool((levels % 1).any())  # half points are not valid classes
            target = np.searchsorted(levels, task.scores) if by_index else task.scores
            weights = {}
            if (task.weights != 1).any():
                last = f"{model.steps[-1][0]}__" if hasattr(model, "steps") else ""
                weights = {f"{last}sample_weight": task.weights}
            model.fit(task.corpus[task.train], target.astype(int) if classes else target, **weights)
            given = model.predict(task.corpus[task.rows])
            scores = as_scores(given, len(task.rows), task.scale, self.name)
        return Scores(levels[scores.astype(int)] if by_index else scores)
