"""Describing the training cohort without pointing to any man in it."""

from collections import Counter

import numpy as np

from models.arrays import Floats
from models.cohort.covariates import GLEASON_GROUPS, STAGE_GROUPS
from models.cohort.records import Cohort
from models.joint.header import SMALLEST_GROUP, Range, Training, publishable
from models.validation import phoenix

_ROUND_PSAS = np.outer(10.0 ** np.arange(-3, 7), [1, 1.5, 2, 3, 5, 7]).ravel().round(4)
_ROUND_DOSES = np.arange(0, 1000, 2.0)
_ROUND_YEARS = np.arange(0.5, 100, 0.5)


def describe(cohort: Cohort, dropped_incomplete: int) -> Training:
    """Describe a cohort of complete men, at least 11 of them."""
    men = cohort.patients
    highest_psa = np.zeros(len(men))
    np.maximum.at(highest_psa, cohort.tests.man, cohort.tests.psa)
    groups = Counter(STAGE_GROUPS[int(stage)] for stage in men.t_stage)
    groups.update(GLEASON_GROUPS[int(total)] for total in men.gleason)
    treated = int(men.treated.sum())
    longest = max(SMALLEST_GROUP, len(men) // 50)
    unused = {"age": men.age, "death": men.died}
    return Training(
        marked_simulated=cohort.simulated,
        patients=publishable(len(men)),
        psa_tests=publishable(len(cohort.tests)),
        recurrences=publishable(int(men.recurred.sum())),
        salvage_adt=publishable(treated),
        dropped_incomplete=publishable(dropped_incomplete),
        baseline_psa=_range(men.baseline_psa, _ROUND_PSAS),
        highest_psa=_up(np.sort(highest_psa)[-SMALLEST_GROUP], _ROUND_PSAS),
        eqd2_gy=None if men.eqd2_gy is None else _range(men.eqd2_gy, _ROUND_DOSES),
        followup_years=_down(np.sort(men.followup)[-longest], _ROUND_YEARS),
        groups=tuple(sorted(name for name, count in groups.items() if count >= SMALLEST_GROUP)),
        unused_columns=tuple(name for name, column in unused.items() if column is not None),
        salvage_effect_from="cohort" if treated >= SMALLEST_GROUP else "published",
        recurrences_on_phoenix_dates=phoenix.suspect(cohort),
    )


def _range(values: Floats, grid: Floats) -> Range:
    ordered = np.sort(values)
    return Range(
        low=_down(ordered[SMALLEST_GROUP - 1], grid), high=_up(ordered[-SMALLEST_GROUP], grid)
    )


def _down(value: float, grid: Floats) -> float:
    return float(grid[grid <= value].max(initial=grid[0]))


def _up(value: float, grid: Floats) -> float:
    return float(grid[grid >= value].min(initial=grid[-1]))
