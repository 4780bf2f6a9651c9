"""Results for men like a given man: his risk group, untreated and well at about his time."""

from collections.abc import Iterator

import numpy as np

from models.arrays import Bools, Floats
from models.cohort.records import Patients
from models.joint.header import SMALLEST_GROUP
from models.regimes import judge
from models.regimes.augmented import Augmented, Scores
from models.regimes.groups import MEMBERS, RISK_GROUPS, WIDENING, Group, RiskGroup, risk_level
from models.regimes.plan import FEWEST_YEARS_AHEAD, Plan
from models.regimes.results import Landmark
from models.regimes.summary import DECIMALS
from models.weights.cumulative import effective_sample_size

FEWEST_MEN = 100
FEWEST_AT_HORIZON = 20


def landmarks(model: Augmented, plan: Plan, reach: float, supported: Bools) -> Iterator[Landmark]:
    """Yield each risk group's results at each whole year, for as long as all men are enough."""
    men = model.study.visits.patients
    level = risk_level(men)
    for year in range(max(int(reach) - FEWEST_YEARS_AHEAD, 0) + 1):
        # A man is matched to the nearest landmark, so his horizon may be up to half a year more.
        usual = min(max(plan.horizon_years, year + FEWEST_YEARS_AHEAD), reach)
        times = np.arange(
            year + 1.0, int(min(max(np.ceil(plan.horizon_years + 0.5), usual), reach)) + 1
        )
        scores = model.scores(year, times)
        groups = {name: scores.at_risk & np.isin(level, MEMBERS[name]) for name in MEMBERS}
        thick = {name for name, members in groups.items() if _thick(men.where(members), usual)}
        if year and "all" not in thick:
            return
        for risk_group in RISK_GROUPS:
            choices = WIDENING[risk_group]
            group = next((name for name in choices if name in thick), choices[-1])
            yield _landmark(scores, groups[group], plan, supported, year, risk_group, group)


def _thick(men: Patients, until: float) -> bool:
    return bool(
        len(men) >= FEWEST_MEN
        and (men.recurred & (men.followup <= until)).sum() >= SMALLEST_GROUP
        and (men.followup >= until).sum() >= FEWEST_AT_HORIZON
    )


def _landmark(
    scores: Scores,
    members: Bools,
    plan: Plan,
    supported: Bools,
    year: int,
    risk_group: RiskGroup,
    group: Group,
) -> Landmark:
    curves, weights = scores.curves(members), scores.adherence.truncated[members]
    supported = supported & judge.well_weighted(weights)
    sizes = effective_sample_size(weights) * (np.count_nonzero(weights, axis=0) >= SMALLEST_GROUP)
    lost, error, gain_error, on_adt = map(_table, judge.figures(curves))
    return Landmark(
        years=year,
        risk_group=risk_group,
        group=group,
        # Rounded, so that no small group can be found as the difference of two.
        patients=round(len(weights), -1),
        years_lost=lost,
        error=error,
        gain_error=gain_error,
        years_on_adt=on_adt,
        effective_sample_size=tuple(sizes.round().tolist()),
        supported=tuple(supported.tolist()),
        verdicts=tuple(
            judge.verdict(curves, time, plan.thresholds, supported) for time in range(len(lost))
        ),
    )


def _table(values: Floats) -> tuple[tuple[float, ...], ...]:
    return tuple(map(tuple, values.T.round(DECIMALS).tolist()))
