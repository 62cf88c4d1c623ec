"""What the training-data study found. A difference fails no build, unless it says otherwise."""

from dataclasses import dataclass

from evenhand.data.splits import MIXED
from evenhand.results import Check, Finding, Study
from evenhand.results.studies import Question
from evenhand.stats.paired import Paired

from .. import wording
from ..alpha import FALSE_ALARMS
from ..verdicts import verdict_of
from .base import Audit, limit_named
from .paper import paired_finding


def _finding(name: str, alike: bool | None, message: str) -> Finding:
    check = Check(measure=name, verdict=verdict_of(alike), message=message)
    return Finding.of(f"study_{name}", "study", [check], required=False, gated=False)


@dataclass(frozen=True)
class MixedModel(Audit):
    """The mixed model's own two t-tests give p-values above `p`. They gate under `paper`."""

    name = "study"
    p: float = limit_named("paper_p")

    def judge(self, study: Study, question: Question, gated: bool) -> Finding:
        """For the question of bias, or of disparity."""
        (row,) = (r for r in study.t_tests if r.training == MIXED and r.question == question)
        what = f"{row.of if question == 'bias' else 'human − machine MSG'} across {study.paired_by}"
        test = None
        match row.mean, row.interval, row.t, row.df, row.p_value:
            case float(mean), (float(low), float(high)), float(t), int(df), float(p):
                test = Paired(mean, (low, high), t, df, p)
        finding = paired_finding(f"study_{question}", what, test, self.p)
        return finding.model_copy(update={"gated": gated})


class TrainingSetsAgree(Audit):
    """The paper's ANOVA finds no difference between the training sets."""

    name = "study_anova"

    def judge(self, study: Study, question: Question) -> Finding:
        """For one of the paper's three questions."""
        (row,) = (row for row in study.anovas if row.question == question)
        alike = None if row.p_value is None else row.p_value > FALSE_ALARMS
        return _finding(f"anova_{question}", alike, wording.anova(row))


class MixAtEqualSize(Audit):
    """The size-matched control finds no effect of the mix."""

    name = "study_mix"

    def judge(self, study: Study, question: Question) -> Finding:
        """For one of the paper's three questions."""
        found = study.answers[question]
        alike = None if found.answer == "Not tested" else found.answer != "Yes"
        return _finding(f"mix_{question}", alike, found.control)
