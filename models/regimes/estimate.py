"""From a cohort to regime results."""

from dataclasses import replace
from functools import partial

import numpy as np

from models.arrays import Floats, Ints
from models.bootstrap import bootstrap, resample
from models.cohort.records import Cohort
from models.errors import InputError
from models.joint.header import SMALLEST_GROUP, publishable
from models.regimes import augmented, judge, nelson_aalen
from models.regimes.landmarks import FEWEST_AT_HORIZON, FEWEST_MEN, landmarks
from models.regimes.plan import FEWEST_YEARS_AHEAD, Plan, TooFewError
from models.regimes.results import PopulationRegime, PopulationResult, RegimeResults, Weights
from models.regimes.study import Adherence, Curves, prepare
from models.regimes.summary import DECIMALS, regime_rows
from models.weights.cumulative import effective_sample_size, summarise
from models.weights.visits import LONGEST_GAP_YEARS, Visits, visits_of

_SHARE_AT_HORIZON = 0.02


class Analysis:
    """One estimator fitted to a cohort of complete men. Too thin a cohort raises `TooFewError`.

    With `shorten`, a horizon that the follow-up does not reach is brought in to a whole year.
    """

    def __init__(self, cohort: Cohort, plan: Plan, *, shorten: bool = False) -> None:
        visits = visits_of(cohort)
        self.reach = _reach(visits)
        if shorten and self.reach < plan.horizon_years:
            plan = replace(plan, horizon_years=float(int(self.reach)))
        _check(visits, plan, self.reach)
        self.cohort, self.plan, horizon = cohort, plan, plan.horizon_years
        self.reach = min(self.reach, np.ceil(horizon) + FEWEST_YEARS_AHEAD)
        times = np.append(np.arange(0.5, horizon, 0.5), horizon)
        self.model: augmented.Augmented | None = None
        self.curves: Curves
        self.adherence: Adherence
        if plan.estimator == "augmented":
            self.study = prepare(visits, plan, self.reach)
            whole_years = np.arange(1, int(self.reach) + 1)
            self.model = augmented.Augmented(
                self.study, cohort.tests, np.union1d(times, whole_years)
            )
            scores = self.model.scores(0, times)
            self.curves, self.adherence = scores.curves(scores.at_risk), scores.adherence
        else:
            self.study = prepare(visits, plan, horizon)
            fit = nelson_aalen.nelson_aalen(self.study, times, weighted=plan.estimator != "none")
            self.curves, self.adherence = fit.curves, fit.adherence
        self.starters = self.study.starters(horizon)
        enough = np.append(self.starters[:-1] >= SMALLEST_GROUP, True)
        enough &= self.study.waiters(plan) >= SMALLEST_GROUP
        self.supported = enough & judge.well_weighted(self.adherence.truncated)

    def population(self, bootstrap_samples: int = 0) -> PopulationResult:
        """Give the population's result, with errors from the bootstrap if samples are asked for."""
        plan, curves, weights = self.plan, self.curves, self.adherence
        if bootstrap_samples:
            curves = replace(curves, influence=self._bootstrap(bootstrap_samples))
        rows = regime_rows(
            plan.thresholds,
            plan.horizon_years,
            judge.figures(curves)[..., -1],
            effective_sample_size(weights.truncated).tolist(),
            self.supported.tolist(),
        )
        # Augmentation can take a curve slightly out of bounds, or make it rise.
        survival = np.minimum.accumulate(np.clip(1 - curves.risk, 0, 1), axis=1).round(DECIMALS)
        regimes = [
            PopulationRegime(
                **dict(row),
                survival=(1, *survival[index].tolist()),
                started_near_threshold=publishable(int(self.starters[index])),
                represented=round(float(weights.truncated[:, index].mean()), 3),
                raw_weights=Weights(**dict(summarise(weights.raw[:, index]))),
                truncated_weights=Weights(**dict(summarise(weights.truncated[:, index]))),
            )
            for index, row in enumerate(rows)
        ]
        return PopulationResult(
            **dict(judge.verdict(curves, -1, plan.thresholds, self.supported)),
            horizon_years=plan.horizon_years,
            estimator=plan.estimator,
            patients=len(self.cohort),
            marked_simulated=self.cohort.simulated,
            grace_months=plan.grace_months,
            adt_delay_years=round(self.study.delay, DECIMALS),
            weight_cap=augmented.CAP if self.model else nelson_aalen.CAP,
            curve_years=(0, *curves.times.tolist()),
            regimes=tuple(regimes[:-1]),
            never=regimes[-1],
        )

    def results(self, population: PopulationResult | None = None) -> RegimeResults:
        """Give all that a model file holds, which only the default estimator can."""
        if self.model is None:
            raise InputError("Only the augmented estimator's results can go in a model file.")
        marks = landmarks(self.model, self.plan, self.reach, self.supported)
        population = population or self.population()
        adherent = np.count_nonzero(self.adherence.truncated, axis=0)
        *regimes, never = map(_publishable, (*population.regimes, population.never), adherent)
        population = population.model_copy(update={"regimes": tuple(regimes), "never": never})
        return RegimeResults(population=population, landmarks=tuple(marks))

    def _bootstrap(self, samples: int) -> Floats:
        """Give deviations whose squares sum to the bootstrap variance, as influences do."""
        refit = partial(_years_lost, self.cohort, self.plan, self.curves.years_lost.shape)
        lost = bootstrap(refit, len(self.cohort), samples, seed=self.plan.seed)
        usable = lost[~np.isnan(lost).any(axis=(1, 2))]
        if len(usable) < 0.9 * samples:
            raise TooFewError("Too many bootstrap samples were too thin. Try a shorter horizon.")
        return np.asarray((usable - usable.mean(axis=0)) / np.sqrt(len(usable) - 1))


def _publishable(regime: PopulationRegime, adherent: int) -> PopulationRegime:
    """Blank the figures on weights that describe fewer than 11 men, as the largest always does."""
    hidden: dict[str, float | None] = {"largest": None}
    changes: dict[str, object] = {}
    if adherent < 100 * SMALLEST_GROUP:
        hidden["percentile_99"] = None
    if adherent < SMALLEST_GROUP:
        hidden |= {"mean": None, "effective_sample_size": 0.0}
        changes = {"effective_sample_size": 0.0, "represented": 0.0}
    for name in ("raw_weights", "truncated_weights"):
        changes[name] = getattr(regime, name).model_copy(update=hidden)
    return regime.model_copy(update=changes)


def _years_lost(cohort: Cohort, plan: Plan, shape: tuple[int, ...], drawn: Ints) -> Floats:
    try:
        return Analysis(resample(cohort, drawn), plan).curves.years_lost
    except TooFewError:
        return np.full(shape, np.nan)


def _reach(visits: Visits) -> float:
    """Give the time up to which 2% of the men, and at least 20 untreated men, were followed.

    Long gaps between tests censor only untreated men, so those on ADT cannot vouch for the rest.
    """
    followup, untreated = np.sort(visits.patients.followup), np.sort(visits.stop[visits.last])
    if len(followup) < FEWEST_MEN:
        raise TooFewError(f"Regimes need {FEWEST_MEN} men, and there are {len(followup)}.")
    share = followup[-int(_SHARE_AT_HORIZON * len(followup))]
    reach = float(min(share, untreated[-FEWEST_AT_HORIZON]))
    if reach < 1:
        raise TooFewError("Too few men were followed for a year to compare regimes.")
    return reach


def _check(visits: Visits, plan: Plan, reach: float) -> None:
    men, horizon = visits.patients, plan.horizon_years
    if reach < horizon:
        raise TooFewError(
            f"Too few men were followed for {horizon:g} years. The longest horizon that this "
            f"cohort allows is {np.floor(10 * reach) / 10:g} years. An untreated man's follow-up "
            f"ends after {LONGEST_GAP_YEARS:g} years without a PSA test."
        )
    after_test = ~visits.first & (visits.wait <= plan.grace_years)
    counts = {
        f"recurred by year {horizon:g}": (men.recurred & (men.followup <= horizon)).sum(),
        f"started salvage ADT within {plan.grace_months:g} months of a PSA test": len(
            np.unique(visits.man[after_test])
        ),
    }
    for what, count in counts.items():
        if count < SMALLEST_GROUP:
            raise TooFewError(f"Regimes need {SMALLEST_GROUP} men who {what}; there are {count}.")
