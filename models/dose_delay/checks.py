"""Whether weighting could work (positivity), and whether it did (balance)."""

from itertools import product

import numpy as np

from models.arrays import Bools, Floats
from models.dose_delay import logit
from models.dose_delay.courses import DELAY_NAMES, DOSE_NAMES, Courses
from models.dose_delay.results import Balance, Gap


def joint_exposures(courses: Courses, dose_model: int) -> dict[str, Bools]:
    """Mark the rows of each pair of dose and delay that the model speaks of."""
    return {
        f"{DOSE_NAMES[dose]}, {DELAY_NAMES[delay]}": (courses.dose == dose)
        & (courses.delay == delay)
        for dose, delay in product((0, 1, -1)[: dose_model + 1], DELAY_NAMES)
    }


def gaps(courses: Courses, exposures: dict[str, Bools]) -> list[Gap]:
    """Name what never occurs in a cycle and, of the rest, what never occurs in a stratum of it.

    The strata are each confounder's levels or thirds, and the exposure of the cycle before.
    """
    strata = {name: m for variable in courses.confounders for name, m in variable.groups().items()}
    for name, mark in exposures.items():
        strata[f"after {name}"] = np.roll(mark, 1) & (courses.cycle > 0)
    found = []
    for cycle, rows in enumerate(courses.rows_by_cycle, courses.first_cycle):
        had = {name: mark[rows] for name, mark in exposures.items()}
        if absent := [name for name, mark in had.items() if not mark.any()]:
            found.append(Gap(cycle=cycle, stratum="all", patients=len(rows), exposures=absent))
        for stratum, mark in strata.items():
            inside = mark[rows]
            never = [n for n, m in had.items() if n not in absent and not (m & inside).any()]
            if never and inside.any():
                found.append(
                    Gap(cycle=cycle, stratum=stratum, patients=inside.sum(), exposures=never)
                )
    return found


def balance(courses: Courses, weight: Floats) -> list[Balance]:
    """Compare each cycle's confounders between the exposed and the rest, before and after weights.

    Stabilised weights only promise balance among patients with the same past exposure, so the
    difference is a regression coefficient that is adjusted for that.
    """
    found, measures = [], np.column_stack(list(courses.measures.values()))
    for cycle, rows in enumerate(courses.rows_by_cycle):
        values, past = measures[rows], logit.independent(courses.past_exposure(cycle))
        spread = np.where(np.ptp(values, axis=0) > 0, values.std(axis=0), np.inf)
        for exposure, mark in courses.marks.items():
            x = np.column_stack([mark[rows], past])
            if logit.independent(x).shape[1] < x.shape[1]:
                continue
            before, after = (
                np.linalg.solve(weighted @ x, weighted @ values)[0] / spread
                for weighted in (x.T, x.T * weight[rows])
            )
            found += [
                Balance(
                    cycle=cycle + courses.first_cycle,
                    exposure=exposure,
                    confounder=name,
                    unweighted=round(unweighted, 4),
                    weighted=round(weighted, 4),
                )
                for name, unweighted, weighted in zip(courses.measures, before, after, strict=True)
            ]
    return found
