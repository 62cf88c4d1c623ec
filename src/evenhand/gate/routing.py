"""Are some groups' responses kept from the machine more often than others'?"""

from dataclasses import dataclass, replace

import numpy as np

from ..stats.contrasts import Contrasts
from ..stats.measures import Measures
from ..stats.sample import Sample
from .case import Case
from .findings import Finding
from .groups import Judge
from .rules import Rule


@dataclass(frozen=True, repr=False)
class Routing:
    """A sample whose machine score is 1 where the response was routed, and whose human one is 0."""

    sample: Sample

    @classmethod
    def of(cls, sample: Sample) -> "Routing":
        """From a sample whose machine scores say whether each response was routed."""
        return cls(replace(sample, human=np.zeros(len(sample.group))))

    def __call__(self, case: Case, alpha: float) -> Finding:
        sample, policy = self.sample, case.policies[0]
        contrasts = Contrasts.of(sample.names, sample.students)
        if not contrasts:
            return Finding.open("routing", policy, "There are not two groups to compare.", False)
        measures = Measures.of_outcome(sample.levels, len(sample.levels), in_sds=False, step=1)
        effects = sample.design_effects(sample.counts, measures, sample.cells)
        unit = np.ones(sample.counts.shape[1])
        found = contrasts.gaps(sample.counts, effects, measures, unit)
        rule = Rule("routing", found, case.limits.routing, alpha, len(contrasts))
        judge = Judge(contrasts, case.judge.words, len(sample.group))
        routed = np.bincount(sample.group, sample.machine, len(sample.names))
        counts = zip(sample.names, routed, sample.responses, strict=True)
        details = {"routed": {name: [int(k), int(n)] for name, k, n in counts if n}}
        finding = judge.finding("routing", "default", [rule])
        return replace(finding, policy=policy, required=False, details=details)
