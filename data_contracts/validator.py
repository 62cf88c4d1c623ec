"""Running expectations in Great Expectations, in this process or in one that was started ahead.

Importing it takes longer than the rest of a small audit. So the command line and pytest start a
second process on that import while they read the data. That process runs this file, which is why
it imports nothing of evenhand. Only outcomes and positions come back, and never a cell's value.
"""

import gc
import importlib.util
import os
import pickle
import subprocess
import sys
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from typing import Any, NamedTuple

Expectation = Mapping[str, Any]  # its `type` and `kwargs`, as in a suite's JSON
Batch = tuple[Mapping[str, Any], Sequence[Expectation]]  # columns, and what to expect of them
DETAIL = {
    "result_format": "COMPLETE",
    "partial_unexpected_count": 0,
    "return_unexpected_index_query": False,
}
_ahead: list["subprocess.Popen[bytes]"] = []


class Outcome(NamedTuple):
    """What came of one expectation."""

    met: bool
    unexpected: list[int]  # positions in the batch; none for an expectation about all of it
    ran: bool = True
    invalid: str | None = None  # why this is no expectation at all


@cache
def _batch_definition() -> Any:
    os.environ["GX_ANALYTICS_ENABLED"] = "false"
    import great_expectations as gx
    from great_expectations.data_context.types.base import ProgressBarsConfig

    context = gx.get_context(mode="ephemeral")
    context.variables.progress_bars = ProgressBarsConfig(globally=False)
    asset = context.data_sources.add_pandas("evenhand").add_dataframe_asset("responses")
    return asset.add_batch_definition_whole_dataframe("all")


def _outcome(batch: Any, given: Expectation) -> Outcome:
    from great_expectations.expectations.expectation_configuration import ExpectationConfiguration

    try:
        expectation = ExpectationConfiguration(given["type"], dict(given["kwargs"])).to_domain_obj()
    except Exception as error:  # it has seen no data, so its message can be quoted
        return Outcome(False, [], False, " ".join(str(error).split()))
    try:
        found = batch.validate(expectation, result_format=DETAIL)
    except Exception:
        return Outcome(False, [], ran=False)
    positions = [int(at) for at in found.result.get("unexpected_index_list") or ()]
    return Outcome(bool(found.success), positions, ran=bool(found.success or found.result))


def _validate_here(batches: Sequence[Batch]) -> list[list[Outcome]]:
    with warnings.catch_warnings(action="ignore"):
        definition, outcomes = _batch_definition(), []
        import pandas as pd

        for columns, expectations in batches:
            batch = definition.get_batch({"dataframe": pd.DataFrame(columns, copy=False)})
            outcomes.append([_outcome(batch, expectation) for expectation in expectations])
    return outcomes


def validate(batches: Sequence[Batch]) -> list[list[Outcome]]:
    """The outcome of each batch's expectations."""
    if _ahead and (requests := _ahead[-1].stdin) and (replies := _ahead[-1].stdout):
        with suppress(OSError, EOFError):  # if that process has died, the cause will show here
            pickle.dump(batches, requests, pickle.HIGHEST_PROTOCOL)
            requests.flush()
            return [[Outcome(*each) for each in batch] for batch in pickle.load(replies)]
    return _validate_here(batches)


@contextmanager
def started_ahead() -> Iterator[None]:
    """Have another process import Great Expectations meanwhile, unless that is done or begun."""
    if _ahead or "great_expectations" in sys.modules:
        yield
        return
    pipes: Any = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    _ahead.append(subprocess.Popen([sys.executable, "-P", __file__], **pipes))
    try:
        yield
    finally:
        (process := _ahead.pop()).kill()
        process.communicate()


def _defer_scipy_stats() -> None:
    """It is a third of the import, and only the expectations about distributions use it."""
    spec = importlib.util.find_spec("scipy.stats")
    assert spec is not None
    assert spec.loader is not None
    spec.loader = importlib.util.LazyLoader(spec.loader)
    module = sys.modules["scipy.stats"] = importlib.util.module_from_spec(spec)
    vars(sys.modules["scipy"])["stats"] = module
    spec.loader.exec_module(module)


def _serve() -> None:
    """Answer until the input ends, as it does when the run is over or has been killed."""
    replies, sys.stdout = sys.stdout.buffer, sys.stderr
    gc.disable()  # the import makes no garbage, and collecting takes a sixth of its time
    _defer_scipy_stats()
    _batch_definition()
    gc.freeze()
    gc.enable()
    with suppress(EOFError):
        while True:
            outcomes = _validate_here(pickle.load(sys.stdin.buffer))
            pickle.dump([[tuple(each) for each in batch] for batch in outcomes], replies)
            replies.flush()


if __name__ == "__main__":
    _serve()
