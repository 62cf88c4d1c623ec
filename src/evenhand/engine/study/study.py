"""One scorer's study, from its scores to its entry in the report."""

from evenhand.data.splits import MIXED
from evenhand.gate.evidence import CaseKey
from evenhand.results import Study
from evenhand.scorers.protocol import Candidate
from evenhand.stats.reliability import Reliability

from ..evidence import gather
from ..scoring import Scoring
from .answers import answers
from .controls import controls
from .held_out import HeldOut
from .replication import Replication


def run_study(scoring: Scoring, scorer: Candidate) -> Study:
    """The paper's experiment, the controls, and the answers that they give."""
    scores = {key: scoring.scores(scorer, *key)[0] for key in scoring.predictions(scorer).raw}
    held = HeldOut(scoring.plan, scorer, scores)

    def raters(item: str) -> Reliability:
        key = CaseKey(item if held.plan.items != [None] else None, scorer.name, MIXED, held.plan.by)
        return gather(scoring, key)[0].reliability

    replication, controlled = Replication(held), controls(held, raters)
    study = Study(
        scorer=scorer.name,
        learns=scorer.learns,
        by=held.plan.by,
        groups=replication.groups,
        trainings=replication.trainings,
        paired_by=held.paired_by,
        seeds=held.plan.settings.experiment.seeds,
        grid=list(replication.grid()),
        disparity=list(replication.disparity()),
        t_tests=list(replication.t_tests()),
        anovas=list(replication.anovas()),
        effects=controlled.effects,
        sweep=controlled.sweep,
        noise_floor=controlled.noise_floor,
        answers={},
    )
    return study.model_copy(update={"answers": answers(study)})
