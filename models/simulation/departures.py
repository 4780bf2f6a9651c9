"""Men whose PSA departs from the parametric model. The sizes and timings here are invented."""

from dataclasses import replace
from typing import Literal

import numpy as np
from scipy.special import expit

from models.arrays import Floats
from models.cohort.clinical import log_psa, psa_from_log
from models.cohort.covariates import design
from models.cohort.records import Cohort
from models.joint.hazard import MAX_LOG_HAZARD
from models.simulation.men import DETECTION_LIMIT, LAST_YEAR, Men, draw_men
from models.simulation.observe import observe, usual_care
from models.simulation.reference import Truth, reference_truth

Scenario = Literal["reference", "takeoff", "bounce", "initial-adt"]
EARLIEST_TAKEOFF_YEARS = 2.0
TAKEOFF_SLOPE = (np.log(0.9), 0.3)
"""Mean and SD of the log of the added slope: at the median, PSA doubles in 9 months."""
_HIGHEST_PSA = 50_000.0


def simulate_scenario(
    scenario: Scenario, count: int, seed: int, truth: Truth | None = None
) -> tuple[Cohort, Men]:
    """Draw a cohort under usual care, with the men behind it for counterfactual truth."""
    rng = np.random.default_rng(seed)
    men = draw_men(count, truth or reference_truth(), rng)
    if scenario != "reference":
        depart = {"takeoff": with_takeoff, "bounce": with_bounce, "initial-adt": with_initial_adt}
        men = depart[scenario](men, rng)
    cohort = observe(men, usual_care(men, rng))
    if scenario == "initial-adt":
        cohort = replace(cohort, population="radiotherapy_with_adt")
    return cohort, men


def with_takeoff(men: Men, rng: np.random.Generator, share: float = 0.1) -> Men:
    """Steepen the log PSA of about `share` of the men before their death or last contact.

    Take-offs come at a constant rate from year 2, and act on the hazard as any PSA would.
    """
    exposed = np.maximum(men.patients.followup - EARLIEST_TAKEOFF_YEARS, 0)
    rate = _rate_reaching(share, exposed)
    wait = rng.exponential(size=(len(exposed), 1)) / max(rate, 1e-12)
    start = EARLIEST_TAKEOFF_YEARS + wait
    slope = rng.lognormal(*TAKEOFF_SLOPE, start.shape)

    basis = men.truth.specification.trajectory.level(men.visit_years.ravel())
    level = np.einsum("mve,me->mv", basis.reshape(*men.visit_years.shape, -1), men.effects)
    risen = _measured(men, level + slope * np.maximum(men.visit_years - start, 0), rng)
    psa = np.where(men.visit_years > start, risen, _reported(men))

    parameters, (middle, width) = men.truth.parameters, _cells(men)
    after = np.clip((middle - start) / width + 0.5, 0, 1)
    log_ratio = parameters.psa_level[0] * slope * np.maximum(middle - start, 0)
    ratio = np.exp(log_ratio) * (1 + after * np.expm1(parameters.psa_slope[0] * slope))
    return _with_hazard(_with_psa(men, psa), np.diff(men.cumulative_hazard) * ratio)


def with_bounce(men: Men, rng: np.random.Generator, share: float = 0.25) -> Men:
    """Give `share` of the men a harmless rise of about 1 ng/mL that peaks in year 2 or 3."""
    shape = (len(men.patients), 1)
    height = rng.lognormal(0, 0.7, shape) * (rng.random(shape) < share)
    peak, width = rng.uniform(1, 3, shape), rng.uniform(0.2, 0.45, shape)
    bounce = height * np.exp(-0.5 * ((men.visit_years - peak) / width) ** 2)
    return _with_psa(men, _reported(men) + bounce)


def with_initial_adt(men: Men, rng: np.random.Generator) -> Men:
    """Give the men hormones with their radiotherapy. Their parametric `effects` become NaN.

    PSA is suppressed within months and recovers to a plateau as testosterone returns. In some it
    later rises. The hazard follows the PSA level and that late slope, but not the recovery.
    """
    parameters, specification = men.truth.parameters, men.truth.specification
    shape, baseline = (len(men.patients), 1), men.patients.baseline_psa[:, None]
    severity = (
        design(men.patients, specification.covariates)[:, 1:] @ parameters.hazard_covariates.T
    )
    recovery = rng.lognormal(np.log(1.6), 0.25, shape)
    plateau = rng.lognormal(np.log(0.5) + 0.3 * (log_psa(baseline) - 2), 0.6)
    rises = rng.random(shape) < expit(-1.7 + 0.8 * severity + 0.5 * (log_psa(baseline) - 2))
    start = np.where(rises, recovery + rng.gamma(2, 1.3, shape), 2 * LAST_YEAR)
    slope = rng.lognormal(*TAKEOFF_SLOPE, shape)

    def level(years: Floats) -> Floats:
        growth = np.exp(slope * np.maximum(years - start, 0))
        returned = 0.1 + 0.9 * expit((years - recovery) / 0.3)
        return log_psa(baseline * np.exp(-years / 0.08) + plateau * returned * growth)

    middle, width = _cells(men)
    log_hazard = parameters.log_baseline_hazard[0, specification.step_of(middle)] + severity
    log_hazard += parameters.psa_level[0] * level(middle)
    log_hazard += parameters.psa_slope[0] * slope * (middle > start)
    changed = _with_psa(men, _measured(men, level(men.visit_years), rng))
    changed = _with_hazard(changed, width * np.exp(np.minimum(log_hazard, MAX_LOG_HAZARD)))
    return replace(changed, effects=np.full(men.effects.shape, np.nan))


def _rate_reaching(share: float, exposed: Floats) -> float:
    """Find the rate at which an event befalls `share` of the men, or all whom it can."""
    wanted = min(share, 0.99 * float(np.mean(exposed > 0)))
    from scipy.optimize import brentq

    return float(brentq(lambda rate: -np.expm1(-rate * exposed).mean() - wanted, 0, 1e9))


def _cells(men: Men) -> tuple[Floats, float]:
    """Give the middles and the width of the cells that the cumulative hazard is kept on."""
    count = men.cumulative_hazard.shape[1] - 1
    return (np.arange(count) + 0.5) * LAST_YEAR / count, LAST_YEAR / count


def _measured(men: Men, level: Floats, rng: np.random.Generator) -> Floats:
    errors = rng.standard_t(men.truth.specification.error_df, level.shape)
    return psa_from_log(level + men.truth.parameters.error_scale[0] * errors)


def _reported(men: Men) -> Floats:
    return np.where(men.visit_below_limit, DETECTION_LIMIT / 2, men.visit_psa)


def _with_psa(men: Men, psa: Floats) -> Men:
    reported = np.clip(psa, DETECTION_LIMIT, _HIGHEST_PSA).round(2)
    return replace(men, visit_psa=reported, visit_below_limit=psa < DETECTION_LIMIT)


def _with_hazard(men: Men, in_each_cell: Floats) -> Men:
    return replace(men, cumulative_hazard=np.pad(in_each_cell.cumsum(axis=1), ((0, 0), (1, 0))))
