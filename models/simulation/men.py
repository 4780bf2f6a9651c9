"""Simulated men with everything that could happen to them, under any timing of salvage ADT."""

from dataclasses import dataclass

import numpy as np

from models.arrays import Bools, Floats
from models.cohort.clinical import DAYS_PER_YEAR, psa_from_log
from models.cohort.covariates import design
from models.cohort.records import Patients
from models.joint.hazard import Hazard
from models.simulation.reference import DOSES_GY, GLEASON_SHARES, T_STAGE_SHARES, Truth

LAST_YEAR = 20
DETECTION_LIMIT = 0.1
_HIGHEST_REPORTED_PSA = 50_000.0
_GRID = np.linspace(0, LAST_YEAR, 8 * LAST_YEAR + 1)
_VISITS = 42
_MEN_AT_ONCE = 4096


@dataclass(frozen=True)
class Men:
    """Men before any choice about salvage ADT. Arrays of visits are (men, visits)."""

    truth: Truth
    patients: Patients
    """Baseline facts. Follow-up here ends only at death or last contact, and nobody recurs."""
    effects: Floats
    visit_years: Floats
    visit_psa: Floats
    """What each test would show without ADT; the detection limit where `visit_below_limit`."""
    visit_below_limit: Bools
    death_years: Floats
    hazard_to_recur: Floats
    """He recurs when his cumulative hazard reaches this, whatever his treatment."""
    cumulative_hazard: Floats
    """(men, grid), without ADT."""

    def recurrence_years(self, salvage_adt_start: Floats) -> Floats:
        """Give each man's time of recurrence if he started ADT then and lived on.

        An infinite start is "never", and an infinite result is "not within `LAST_YEAR` years".
        """
        hazard, men = self.cumulative_hazard, np.arange(len(self.patients))
        position = np.minimum(salvage_adt_start, LAST_YEAR) / _GRID[1]
        cell = np.minimum(position.astype(int), len(_GRID) - 2)
        low, high = hazard[men, cell], hazard[men, cell + 1]
        left = np.maximum(self.hazard_to_recur - (low + (position - cell) * (high - low)), 0)
        needed = self.hazard_to_recur + left * np.expm1(-self.truth.parameters.salvage_adt[0])

        cell = (hazard[:, 1:-1] < needed[:, None]).sum(axis=1)
        low, high = hazard[men, cell], hazard[men, cell + 1]
        years = (cell + (needed - low) / np.maximum(high - low, 1e-300)) * _GRID[1]
        return np.where(needed <= high, years, np.inf)

    def first_rise_above(self, threshold: float) -> Floats:
        """Give the time of each man's first test that is both rising and above a PSA."""
        rising = np.diff(self.visit_psa, prepend=np.inf) > 0
        prompts = rising & (self.visit_psa > threshold)
        return np.asarray(np.where(prompts, self.visit_years, np.inf).min(axis=1))


def draw_men(count: int, truth: Truth, rng: np.random.Generator) -> Men:
    """Draw men from a true model, with the reference cohort's case mix, visits and deaths."""
    specification, parameters = truth.specification, truth.parameters
    age = np.clip(rng.normal(70, 6.5, count), 45, 88).round()
    # Gompertz: the death rate doubles with each 8 years of age.
    rate, growth = np.exp(-3.85 + 0.087 * (age - 70)), 0.087
    death = np.log1p(growth * rng.exponential(size=count) / rate) / growth
    last_contact = np.minimum(1 + rng.gamma(2.5, 2.47, count), LAST_YEAR)
    patients = Patients(
        patient_id=np.char.add("S", np.char.zfill(np.arange(1, count + 1).astype(str), 7)),
        baseline_psa=np.maximum(rng.lognormal(2.08, 0.73, count).round(1), 0.3),
        t_stage=_choose(T_STAGE_SHARES, count, rng),
        gleason=_choose(GLEASON_SHARES, count, rng),
        followup=np.minimum(death, last_contact),
        recurred=np.zeros(count, dtype=bool),
        salvage_adt_start=np.full(count, np.inf),
        eqd2_gy=rng.choice(DOSES_GY, count) * 1.0 if "dose" in specification.covariates else None,
        age=age,
        died=(death <= last_contact).astype(float),
    )
    x = design(patients, specification.covariates)
    effects = x @ parameters.effects_mean[0].T
    spread = np.linalg.cholesky(parameters.effects_covariance[0])
    effects += rng.standard_normal(effects.shape) @ spread.T

    gaps = rng.gamma(16, 0.54 / 16, (count, _VISITS))
    gaps[:, 0] /= 2
    visits = whole_days(gaps.cumsum(axis=1))
    basis = specification.trajectory.level(visits.ravel()).reshape(count, _VISITS, -1)
    errors = parameters.error_scale[0] * rng.standard_t(specification.error_df, visits.shape)
    psa = psa_from_log(np.einsum("mve,me->mv", basis, effects) + errors)

    cumulative = np.zeros((count, len(_GRID)))
    for first in range(0, count, _MEN_AT_ONCE):
        rows = slice(first, first + _MEN_AT_ONCE)
        hazard = Hazard.of(specification, parameters, x[rows])
        cumulative[rows, 1:] = hazard.cumulative(effects[rows].T, _GRID).T
    return Men(
        truth=truth,
        patients=patients,
        effects=effects,
        visit_years=visits,
        visit_psa=np.clip(psa, DETECTION_LIMIT, _HIGHEST_REPORTED_PSA).round(2),
        visit_below_limit=psa < DETECTION_LIMIT,
        death_years=death,
        hazard_to_recur=rng.exponential(size=count),
        cumulative_hazard=cumulative,
    )


def whole_days(years: Floats) -> Floats:
    """Round times up to the day, as a registry would record them."""
    return np.asarray(np.ceil(years * DAYS_PER_YEAR) / DAYS_PER_YEAR)


def _choose(shares: dict[int, float], count: int, rng: np.random.Generator) -> Floats:
    return rng.choice(list(shares), count, p=list(shares.values())).astype(float)
