"""What `fair = true` bought and cost: the worst true shift and the QWK, under several bounds."""

from collections.abc import Iterator

import numpy as np

from evenhand.data.rounding import rounded
from evenhand.gate import ScoreShift
from evenhand.gate.alpha import FALSE_ALARMS
from evenhand.gate.evidence import CaseKey, Evidence
from evenhand.gate.withholding import shows_totals
from evenhand.results.document import TradeOff
from evenhand.scorers.protocol import Candidate
from evenhand.stats.sample import Sample

from .constraints import bounds
from .raters import reliability
from .scoring import Scoring


def trade_off(scoring: Scoring, scorer: Candidate) -> Iterator[TradeOff]:
    """On held-out scores, over the items that were scored. The loosest bound comes first."""
    plan, data, given = scoring.plan, scoring.responses(scorer), scoring.predictions(scorer)
    items = [item for item in data.items if item in scoring.needed]
    rows = data.rows(None) if items == data.items else np.concatenate([*map(data.rows, items)])
    each = zip(bounds(scorer.bound), [scoring.scores(scorer)[1], *given.others], strict=True)
    for bound, raw in sorted(each, key=lambda pair: -pair[0]):
        placed, shifts, qwk = rounded(data, raw, plan.settings.ties), [], None
        for by in plan.settings.by:
            sample = Sample.of(data, rows, by, placed, raw)
            key = CaseKey(items[0] if len(items) == 1 else None, scorer.name, None, by)
            known = reliability(scoring, key, sample)
            evidence = Evidence(
                key, sample, data.scale(key.item), data.scales.ends, FALSE_ALARMS, known
            )
            qwk = float(sample.scored.qwk()) if shows_totals(sample.scored) else None
            for name, own in ScoreShift().true_shifts(evidence).items():
                if own.required and own.range:
                    shifts.append((own.middle or 0, by, name))
        shift, by_, group = max(
            shifts, key=lambda s: (round(abs(s[0]), 9), -s[0]), default=(None,) * 3
        )
        yield TradeOff(
            scorer=scorer.name,
            bound=bound if np.isfinite(bound) else None,
            chosen=bound == scorer.bound,
            qwk=qwk,
            worst_shift=shift,
            by=by_,
            group=group,
        )
