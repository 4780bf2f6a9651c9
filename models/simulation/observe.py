"""What a registry would record of simulated men under usual care."""

from dataclasses import replace

import numpy as np
from scipy.special import expit

from models.arrays import Floats
from models.cohort.clinical import log_psa
from models.cohort.records import Cohort, Tests
from models.simulation.men import Men, draw_men, whole_days
from models.simulation.reference import Truth, reference_truth

ADT_DELAY_YEARS = (1 / 52, 10 / 52)
"""Usual care starts ADT between 1 and 10 weeks after the test that prompted it."""


def chance_of_salvage_adt(men: Men) -> Floats:
    """Give the chance that each visit prompts salvage ADT, from measured PSAs alone.

    The log odds rise with the level (steeply below 4 ng/mL, and no further above 20), with the
    slope over the last four tests, and with the baseline PSA. The first visit prompts none.
    """
    level, years = log_psa(men.visit_psa), men.visit_years
    earlier = np.maximum(np.arange(level.shape[1]) - 3, 0)
    slope = (level - level[:, earlier]) / np.maximum(years - years[:, earlier], 0.25)
    log_odds = (
        -7.5
        + 0.5 * np.minimum(level, np.log(20))
        + 2.0 * np.minimum(level - np.log(4), 0)
        + 5.0 * np.clip(slope, 0.25, 1.25)
        + 0.35 * (log_psa(men.patients.baseline_psa)[:, None] - 2)
    )
    log_odds[:, 0] = -np.inf
    return np.asarray(expit(log_odds))


def usual_care(men: Men, rng: np.random.Generator) -> Floats:
    """Draw when each man would start salvage ADT if he were still followed; infinite for never."""
    prompted = rng.random(men.visit_years.shape) < chance_of_salvage_adt(men)
    visit = np.where(prompted, men.visit_years, np.inf).min(axis=1)
    return whole_days(visit + rng.uniform(*ADT_DELAY_YEARS, len(visit)))


def observe(men: Men, salvage_adt_start: Floats) -> Cohort:
    """Follow men, treated at the given times, until recurrence, death or last contact."""
    recurrence = men.recurrence_years(salvage_adt_start)
    recurred = recurrence <= men.patients.followup
    followup = whole_days(np.minimum(recurrence, men.patients.followup))
    patients = replace(
        men.patients,
        followup=followup,
        recurred=recurred,
        salvage_adt_start=np.where(salvage_adt_start < followup, salvage_adt_start, np.inf),
        died=((men.death_years <= men.patients.followup) & ~recurred).astype(float),
    )
    seen = men.visit_years <= np.minimum(followup, salvage_adt_start)[:, None]
    tests = Tests.tidy(
        np.nonzero(seen)[0], men.visit_years[seen], men.visit_psa[seen], men.visit_below_limit[seen]
    )
    return Cohort(patients, tests, simulated=True)


def simulate(count: int, seed: int, truth: Truth | None = None) -> tuple[Cohort, Men]:
    """Draw a cohort under usual care, with the men behind it for counterfactual truth."""
    rng = np.random.default_rng(seed)
    men = draw_men(count, truth or reference_truth(), rng)
    return observe(men, usual_care(men, rng)), men
