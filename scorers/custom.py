"""Running the user's own code, and `sklearn:`."""

import json
import numbers
import pkgutil
import sys
import traceback
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from evenhand.data.arrays import Floats
from evenhand.data.errors import LEFT_OUT, EvenhandError, InputError, ScorerError, in_full
from evenhand.data.scale import Scale
from evenhand.data.splits import LONG_ANSWER

from .protocol import Scores, Task

ESTIMATOR = "estimator.skops"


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

    def _fit(self, task: Task) -> Any:
        from sklearn.base import clone, is_classifier

        model = clone(self.estimator)
        unseeded = [k for k, v in model.get_params().items() if "random_state" in k and v is None]
        model.set_params(**dict.fromkeys(unseeded, task.seed % 2**32))
        by_index = _by_index(model, task.scale)
        target = np.searchsorted(task.scale.levels, task.scores) if by_index else task.scores
        weights = {}
        if (task.weights != 1).any():
            last = f"{model.steps[-1][0]}__" if hasattr(model, "steps") else ""
            weights = {f"{last}sample_weight": task.weights}
        target = target.astype(int) if is_classifier(model) else target
        model.fit(task.corpus[task.train], target, **weights)
        return model

    def score(self, task: Task) -> Scores:
        with guarded(self.name):
            return _predict(self._fit(task), task.corpus[task.rows], task.scale, self.name)

    def save(self, task: Task, folder: Path) -> None:
        """With skops, whose files run no code when they are loaded."""
        import skops.io

        with guarded(self.name):
            skops.io.dump(self._fit(task), folder / ESTIMATOR)
        with zipfile.ZipFile(folder / ESTIMATOR) as file:
            held = b"".join(map(file.read, file.namelist()))
        long = [text for text in task.corpus.texts if len(text) >= LONG_ANSWER][:50]
        forms = (
            f
            for t in long
            for f in (json.dumps(json.dumps(t)[1:-1])[1:-1].encode(), t.encode("utf-32-le"))
        )
        if any(form in held for form in forms):
            raise ScorerError(
                f"The scorer {self.name} keeps its training answers, so it is not saved."
            )


def _by_index(model: Any, scale: Scale) -> bool:
    """Half points are not valid classes."""
    from sklearn.base import is_classifier

    return bool(is_classifier(model) and any(level % 1 for level in scale.levels))


def _predict(model: Any, texts: list[str], scale: Scale, name: str) -> Scores:
    scores = as_scores(model.predict(texts), len(texts), scale, name)
    return Scores(np.array(scale.levels)[scores.astype(int)] if _by_index(model, scale) else scores)


def saved_scores(folder: Path, trusted: list[str], texts: list[str], scale: Scale) -> Scores:
    """What an estimator that `Pipeline` saved gives."""
    import skops.io

    if own := [
        t for t in skops.io.get_untrusted_types(file=folder / ESTIMATOR) if t not in trusted
    ]:
        raise InputError(
            f"The model in {folder} would run code that skops does not vouch for. If you trust it, "
            f"set trusted = {json.dumps(own)} in [scorers.saved]."
        )
    with guarded(str(folder)):
        return _predict(skops.io.load(folder / ESTIMATOR, trusted), texts, scale, str(folder))
