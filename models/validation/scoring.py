"""Scores with bootstrap intervals, for a fixed set of men and their predictions."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from models.arrays import Floats, Ints
from models.bootstrap import bootstrap, from_replicates
from models.interval import Interval
from models.validation import metrics
from models.validation.outcomes import Outcomes
from models.validation.results import DecisionPoint, Difference, Group, Scores

DECISION_THRESHOLDS = np.array([0.02, 0.05, 0.1, 0.15, 0.2, 0.25, 0.3, 0.4, 0.5])
FEWEST_EVENTS = 5
"""Below this, a set of men gets no scores."""
_CURVE_STEPS = 12


@dataclass(frozen=True)
class Resampler:
    """Resamples men. The same seed draws the same men, so statistics of one set are paired."""

    samples: int
    seed: int

    def run(self, statistic: Callable[[Floats], Floats], men: int) -> Floats:
        """Apply a statistic to each man's number of copies: first as observed, then resampled."""

        def resampled(drawn: Ints) -> Floats:
            with np.errstate(invalid="ignore", divide="ignore"):
                return statistic(np.bincount(drawn, minlength=men).astype(float))

        replicates = bootstrap(resampled, men, self.samples, seed=self.seed)
        return np.concatenate([resampled(np.arange(men))[None], replicates])


def interval(values: Floats) -> Interval | None:
    """Summarise one statistic from `Resampler.run`."""
    return from_replicates(float(values[0]), values[1:])


def score(
    risks: Mapping[str, Floats], outcomes: Outcomes, resampler: Resampler
) -> tuple[dict[str, Scores], dict[str, Difference]]:
    """Score each model, and compare the first with each of the others."""
    case, ranked = outcomes.case, [(risk, metrics.ranks(risk)) for risk in risks.values()]

    def statistic(copies: Floats) -> Floats:
        weight = outcomes.weights(copies)
        return np.array(
            [
                [
                    metrics.auc(rank, case, weight),
                    metrics.brier(risk, case, weight),
                    weight @ case / (copies @ risk / copies.sum()),
                    metrics.calibration_slope(risk, case, weight),
                ]
                for risk, rank in ranked
            ]
        )

    values = np.full((1, len(risks), len(Scores.model_fields)), np.nan)
    if case.sum() >= FEWEST_EVENTS:
        values = resampler.run(statistic, len(case))
    by_model = dict(zip(risks, values.transpose(1, 2, 0), strict=True))
    scores = {
        name: Scores(**dict(zip(Scores.model_fields, map(interval, found), strict=True)))
        for name, found in by_model.items()
    }
    first = by_model.pop(next(iter(risks)))
    return scores, {
        name: Difference(auc=interval(first[0] - found[0]), brier=interval(first[1] - found[1]))
        for name, found in by_model.items()
    }


def decision_curve(
    risks: Mapping[str, Floats], outcomes: Outcomes, resampler: Resampler
) -> list[DecisionPoint]:
    """Give the net benefit of acting on each model's risks, and of acting on everybody."""
    rules = {**risks, "everybody": np.ones(len(outcomes.case))}

    def statistic(copies: Floats) -> Floats:
        weight = outcomes.weights(copies)
        return np.array(
            [
                metrics.net_benefit(r, outcomes.case, weight, DECISION_THRESHOLDS)
                for r in rules.values()
            ]
        )

    values = resampler.run(statistic, len(outcomes.case))
    return [
        DecisionPoint(
            threshold=threshold,
            net_benefit={name: interval(values[:, r, t]) for r, name in enumerate(rules)},
        )
        for t, threshold in enumerate(DECISION_THRESHOLDS)
    ]


def group(
    name: str, risk: Floats | None, outcomes: Outcomes, horizon: float, resampler: Resampler
) -> Group:
    """Set some men's mean predicted risk beside their Kaplan-Meier risk."""
    men, case, observed, curve = len(outcomes.case), outcomes.case, None, []
    if men:
        observed = interval(resampler.run(lambda c: outcomes.weights(c) @ case[:, None], men)[:, 0])
    if observed:
        weight = outcomes.weights(np.ones(men))
        times = np.linspace(0, horizon * (1 + 1e-9), _CURVE_STEPS + 1)[1:]
        curve = ((outcomes.years <= times[:, None]) @ (weight * case)).round(5).tolist()
        observed = _widened(observed, 1 / float(weight @ weight))
    return Group(
        name=name,
        patients=men,
        events=int(case.sum()),
        started_adt=int(outcomes.treated.sum()),
        predicted=round(float(risk.mean()), 5) if men and risk is not None else None,
        observed=observed,
        observed_by_time=curve,
    )


def coverage(inside: Floats, tests: Floats, resampler: Resampler) -> Interval | None:
    """Give the share of later tests that fell inside the band, from each man's two counts."""
    if not tests.any():
        return None
    return interval(resampler.run(lambda c: c @ inside[:, None] / (c @ tests), len(tests))[:, 0])


def _widened(observed: Interval, effective_men: float) -> Interval:
    """With no cases, or only cases, the bootstrap has no spread: use the exact binomial bound."""
    if 0 < observed.estimate < 1:
        return observed
    bound = round(0.025 ** (1 / effective_men), 5)
    if observed.estimate == 0:
        return Interval(estimate=0, lower=0, upper=round(1 - bound, 5))
    return Interval(estimate=1, lower=bound, upper=1)
