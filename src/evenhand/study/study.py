"""One scorer's study: its report, and the findings that `audits/test_study.py` asks for."""

from dataclasses import replace
from functools import cached_property
from typing import Any

from ..gate import paper
from ..gate.findings import Check, Finding, Verdict, plain
from ..scoring import Candidate
from ..splits import MIXED
from ..text import p_text
from .answers import UNTESTED, YES, answers
from .controls import controls
from .effects import ALPHA
from .held_out import HeldOut
from .replication import ACCURACY_GAP, DELTA_MSG, Replication


def _finding(name: str, differs: bool | None, text: str) -> Finding:
    verdict: Verdict = "inconclusive" if differs is None else "fail" if differs else "pass"
    return Finding(f"study_{name}", "study", (Check(name, verdict, text),), False, gates=False)


class Study:
    """A question is "bias", "disparity" or "fairness", as in the paper."""

    def __init__(self, scorer: Candidate, held: HeldOut) -> None:
        self.scorer, self.held, self.settings = scorer, held, held.plan.settings
        self.replication = Replication(held)

    def __repr__(self) -> str:
        return f"<Study {self.scorer.name}>"

    @cached_property
    def report(self) -> dict[str, Any]:
        """This study's entry in `report.json`."""
        found = plain(
            {
                "scorer": self.scorer.name,
                "learns": self.scorer.learns,
                "by": self.held.plan.by,
                "groups": self.replication.groups,
                "trainings": self.replication.trainings,
                "paired_by": self.held.paired_by,
                "seeds": self.settings.experiment.seeds,
                "grid": list(self.replication.grid()),
                "disparity": list(self.replication.disparity()),
                "t_tests": list(self.replication.t_tests()),
                "anovas": list(self.replication.anovas()),
                **controls(self.held),
            }
        )
        return dict(found, answers=answers(found))

    def mixed_model(self, question: str) -> Finding:
        """One of the mixed model's own two t-tests. They gate under the `paper` policy alone."""
        what, measure = {
            "bias": ("{} − {} accuracy".format(*self.replication.groups), ACCURACY_GAP),
            "disparity": ("human − machine MSG", DELTA_MSG),
        }[question]
        found = paper.across_items(
            f"study_{question}",
            f"{what} across {self.held.paired_by}",
            self.replication.test(MIXED, measure),
            self.settings.limits_of(None),
        )
        return replace(found, gates="paper" in self.settings.policy)

    def training_sets(self, question: str) -> Finding:
        """The paper's ANOVA over the training sets."""
        (found,) = (row for row in self.report["anovas"] if row["question"] == question)
        if (p := found["p_value"]) is None:
            return _finding(f"anova_{question}", None, "The ANOVA needs two items, or folds.")
        text = "{of}: F({df[0]}, {df[1]}) = {f:.2f}, ".format(**found) + f"{p_text(p)}."
        return _finding(f"anova_{question}", p <= ALPHA, text)

    def mix(self, question: str) -> Finding:
        """The size-matched control."""
        found = self.report["answers"][question]
        differs = None if found["answer"] == UNTESTED else found["answer"] == YES
        return _finding(f"mix_{question}", differs, found["control"])
