"""The two simulation scenarios of Shen, Wang and Taylor (Biometrics 2017), with their truth.

Men are tested yearly, each follows a threshold drawn at random, and recurrence is recorded at the
next visit. The paper's PSA values are read as log(PSA + 0.1) and have no floor, so a cohort from
here can hold PSAs down to -0.1 ng/mL: it is for estimators, not for files.
"""

from dataclasses import dataclass

import numpy as np

from models.arrays import Floats
from models.cohort.clinical import PSA_OFFSET
from models.cohort.records import Cohort, Patients, Tests
from models.joint.trajectory import Parametric
from models.simulation.reference import T_STAGE_SHARES

_POINTS_A_YEAR = 8
_WANING = 0.2
_SHAPE = Parametric()


@dataclass(frozen=True)
class Scenario:
    """Parameters as printed. Thresholds are on the log scale; triples are for T1, T2 and T3-4."""

    years: int
    mean: tuple[tuple[float, float, float], ...]
    """Start, fall and trend, by stage."""
    covariance: tuple[tuple[float, float, float], ...]
    lowest_trend: float
    error_variance: float
    baseline_hazard: float
    stage_effect: tuple[float, float, float]
    level_effect: float
    slope_effect: float
    adt_effect: tuple[float, float]
    """The first log hazard ratio of ADT is the first plus the second times the level then."""
    followed: Floats
    compared: Floats

    @property
    def thresholds(self) -> tuple[float, ...]:
        """Give the compared thresholds in ng/mL."""
        return tuple((np.exp(self.compared) - PSA_OFFSET).tolist())


LINEAR = Scenario(
    years=15,
    mean=((-3.0, 0, 0.3),) * 3,
    covariance=((1, 0, 0.5), (0, 0, 0), (0.5, 0, 0.25)),
    lowest_trend=0.3 - 0.1,
    error_variance=0.1,
    baseline_hazard=0.2,
    stage_effect=(0, 0.2, 0.3),
    level_effect=0.3,
    slope_effect=0,
    adt_effect=(-1.0, -0.4),
    followed=np.linspace(-1, 3.5, 10),
    compared=np.linspace(-1, 3.5, 10),
)
CURVED = Scenario(
    years=12,
    mean=((1.0, 1.5, 0.1), (1.0, 1.7, 0.3), (1.0, 1.7, 0.6)),
    covariance=((1.0, 1.0, 0.15), (1.0, 2.6, 0.45), (0.15, 0.45, 0.5)),
    lowest_trend=-np.inf,
    error_variance=0.2,
    baseline_hazard=0.15,
    stage_effect=(0, 0.8, 0.9),
    level_effect=0.1,
    slope_effect=0.1,
    adt_effect=(10.0, -10.0),
    followed=np.linspace(-2, 2.95, 100),
    compared=np.linspace(-2, 2.5, 10),
)


class ScenarioMen:
    """Men of a scenario before any choice about salvage ADT."""

    def __init__(self, scenario: Scenario, count: int, seed: int) -> None:
        rng = np.random.default_rng(seed)
        self.scenario, self.visits = scenario, np.arange(scenario.years + 1.0)
        self.stage = rng.choice(list(T_STAGE_SHARES), count, p=list(T_STAGE_SHARES.values()))
        group = np.minimum(self.stage, 3) - 1
        effects = rng.multivariate_normal(np.zeros(3), scenario.covariance, count)
        effects += np.array(scenario.mean)[group]
        effects[:, 2] = np.maximum(effects[:, 2], scenario.lowest_trend)
        self.true_level = effects @ _SHAPE.level(self.visits).T
        errors = rng.normal(0, scenario.error_variance**0.5, self.true_level.shape)
        self.level = np.maximum(self.true_level + errors, -25)
        self.points = (np.arange(scenario.years * _POINTS_A_YEAR) + 0.5) / _POINTS_A_YEAR
        loading = scenario.level_effect * _SHAPE.level(self.points)
        loading += scenario.slope_effect * _SHAPE.slope(self.points)
        self.log_hazard = effects @ loading.T + np.array(scenario.stage_effect)[group, None]
        self.hazard_to_recur = rng.exponential(size=count)
        self.own_threshold = rng.choice(scenario.followed, count)

    def start(self, threshold: Floats | float) -> Floats:
        """Give when each man starts ADT under a threshold on the log scale; infinite for never."""
        rising = np.diff(self.level, prepend=np.inf) > 0
        prompts = rising & (self.level > np.reshape(threshold, (-1, 1)))
        return np.asarray(np.where(prompts, self.visits, np.inf).min(axis=1))

    def cumulative_hazard(self, start: Floats) -> Floats:
        """Give each man's cumulative hazard at each visit after the first. ADT's effect wanes."""
        scenario, since = self.scenario, self.points - start[:, None]
        visit = np.minimum(start, scenario.years).astype(int)
        first = scenario.adt_effect[0] + scenario.adt_effect[1] * np.take_along_axis(
            self.true_level, visit[:, None], axis=1
        )
        effect = np.sign(first) * np.maximum(np.abs(first) - _WANING * since.clip(0), 0)
        hazard = scenario.baseline_hazard * np.exp(self.log_hazard + effect * (since > 0))
        return np.asarray(hazard.reshape(len(start), -1, _POINTS_A_YEAR).mean(axis=2).cumsum(1))

    def recurrence_years(self, start: Floats) -> Floats:
        """Give the visit at which each man's recurrence is recorded; infinite for none."""
        reached = self.cumulative_hazard(start) >= self.hazard_to_recur[:, None]
        return np.asarray(np.where(reached, self.visits[1:], np.inf).min(axis=1))

    def cohort(self) -> Cohort:
        """Give what is observed when each man follows his own threshold."""
        start = self.start(self.own_threshold)
        recurrence = self.recurrence_years(start)
        followup, count = np.minimum(recurrence, self.scenario.years), len(start)
        psa = np.exp(self.level) - PSA_OFFSET
        seen = (self.visits < followup[:, None]) & (self.visits <= start[:, None])
        man, visit = np.nonzero(seen)
        patients = Patients(
            patient_id=np.arange(count).astype(str),
            baseline_psa=psa[:, 0],
            t_stage=self.stage.astype(float),
            gleason=np.full(count, 6.0),
            followup=followup,
            recurred=np.isfinite(recurrence),
            salvage_adt_start=np.where(start < followup, start, np.inf),
        )
        tests = Tests(man, self.visits[visit], psa[seen], np.zeros(len(man), dtype=bool))
        return Cohort(patients, tests, simulated=True)
