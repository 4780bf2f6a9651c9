"""Weighted logistic regression with the robust errors of a survey of independent patients."""

from collections.abc import Mapping

import numpy as np
from scipy.optimize import linprog
from scipy.special import stdtr, stdtrit

from models.arrays import Floats
from models.dose_delay import logit
from models.dose_delay.results import OddsRatio
from models.errors import InputError


def require_estimable(terms: Mapping[str, Floats], outcome: Floats) -> None:
    """Refuse data in which some odds ratio has no finite estimate, whatever the weights."""
    if np.ptp(outcome) == 0:
        raise InputError(f"The outcome has a single level: it is {outcome[0]:g} for every patient.")
    for name, total in terms.items():
        if np.ptp(total) == 0:
            raise InputError(
                f"The {name} exposure has a single level: it adds up to {total[0]:g} for every "
                "patient, so its effect cannot be estimated."
            )
    signed = np.unique(_design(terms) * (2 * outcome - 1)[:, None], axis=0)
    if np.linalg.matrix_rank(signed) < signed.shape[1]:
        raise InputError(
            f"The totals of {' and '.join(terms)} always go together, so their effects cannot be "
            "told apart."
        )
    # Separation is a direction that fits no patient worse, and some better.
    found = linprog(-signed.sum(axis=0), -signed, np.zeros(len(signed)), bounds=(-1, 1))
    if found.fun < -1e-7:
        names = [name for name, part in zip(terms, found.x[1:], strict=True) if abs(part) > 1e-7]
        raise InputError(
            f"The total {' and '.join(names)} exposure predicts the outcome perfectly for some "
            "patients (separation), so its odds ratio is 0 or infinite. More patients with each "
            "outcome are needed at each exposure."
        )


def odds_ratios(
    terms: Mapping[str, Floats], outcome: Floats, weight: Floats
) -> dict[str, OddsRatio]:
    """Regress the outcome on some terms, with the sandwich variance times n / (n - 1).

    Intervals use Student's t on n less the number of coefficients, as R's `survey` does.
    """
    x, patients = _design(terms), len(outcome)
    model = logit.fit([(np.array([0.0, 1.0]), x)], outcome.astype(int), weight)
    influence = np.linalg.solve(model.information, x.T * (weight * (outcome - model.chances[1])))
    errors = np.sqrt((influence**2).sum(axis=1) * patients / (patients - 1))
    freedom = patients - x.shape[1]
    reach = stdtrit(freedom, 0.975)
    return {
        name: OddsRatio(
            estimate=np.exp(beta),
            lower=np.exp(beta - reach * error),
            upper=np.exp(beta + reach * error),
            log_odds_ratio=beta,
            standard_error=error,
            p_value=2 * stdtr(freedom, -abs(beta / error)),
        )
        for name, beta, error in zip(["intercept", *terms], model.coefficients, errors, strict=True)
    }


def _design(terms: Mapping[str, Floats]) -> Floats:
    columns = list(terms.values())
    return np.column_stack([np.ones(len(columns[0])), *columns])
