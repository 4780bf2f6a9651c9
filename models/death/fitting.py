"""Fitting the hazard of death: a Poisson likelihood, whose posterior is very nearly normal."""

from dataclasses import replace

import numpy as np

from models.cohort.records import Patients
from models.death.mortality import REFERENCE_AGE, Mortality
from models.joint.header import SMALLEST_GROUP
from models.joint.model import JointModel
from models.joint.quadrature import nodes

_PRIOR_MEAN = np.array([-4, 0.08, 0.08])
_PRIOR_SD = np.array([3, 0.08, 0.08])
"""Weak, around a death rate that doubles every 8 or 9 years."""
_AGE_STEP = 5


def with_mortality(model: JointModel, men: Patients) -> JointModel:
    """Add the hazard of death to a model, if the men it was fitted to allow one."""
    if (mortality := fit_mortality(men)) is None:
        return model
    training = model.header.training
    unused = tuple(name for name in training.unused_columns if name not in {"age", "death"})
    update = {
        "mortality": mortality,
        "training": training.model_copy(update={"unused_columns": unused}),
    }
    return replace(model, header=model.header.model_copy(update=update))


def fit_mortality(men: Patients) -> Mortality | None:
    """Fit to the men whose age and fate are known; None if fewer than 11 of them died first.

    A man who recurred is censored then, whatever became of him.
    """
    if men.age is None or men.died is None:
        return None
    known = ~np.isnan(men.age) & (~np.isnan(men.died) | men.recurred)
    age, end = men.age[known], men.followup[known]
    died = (men.died[known] == 1) & ~men.recurred[known]
    if died.sum() < SMALLEST_GROUP:
        return None

    rule = nodes(np.zeros(len(end)), end, ())
    x = np.array([np.ones(len(rule.span)), age[rule.span] - REFERENCE_AGE, rule.years])
    observed = np.array([died.sum(), (age[died] - REFERENCE_AGE).sum(), end[died].sum()])
    beta = np.array([np.log(died.sum() / end.sum()), 0, 0])
    for _ in range(25):
        expected = rule.weight * np.exp(beta @ x)
        covariance = np.linalg.inv((x * expected) @ x.T + np.diag(1 / _PRIOR_SD**2))
        beta += covariance @ (observed - x @ expected - (beta - _PRIOR_MEAN) / _PRIOR_SD**2)
    low, high = np.sort(np.sort(age)[[SMALLEST_GROUP - 1, -SMALLEST_GROUP]]) / _AGE_STEP
    return Mortality(
        mean=beta.round(6).tolist(),
        covariance=covariance.round(12).tolist(),
        deaths=int(died.sum()),
        youngest=_AGE_STEP * np.floor(low),
        oldest=_AGE_STEP * np.ceil(high),
    )
