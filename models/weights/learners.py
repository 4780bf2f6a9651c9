"""Probabilities of a yes-or-no outcome, each from a model that never saw that patient."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, logit

from models.arrays import Bools, Floats, Ints
from models.weights.regression import binomial, fit_ridge

FOLDS = 5


@dataclass(frozen=True)
class Logistic:
    """Logistic regression with a normal prior of this SD on each coefficient but the intercept."""

    prior_sd: float = 2.0

    def predict(self, x: Floats, y: Bools, weights: Floats, seed: int) -> Floats:
        """Learn once for each row of `weights`, and give each fit's chance for every row of `x`."""
        x, outcome = np.column_stack([np.ones(len(x)), x]), y.astype(float)
        precision = np.append(0, np.full(x.shape[1] - 1, self.prior_sd**-2.0))
        beta: Floats = np.zeros(x.shape[1])
        chances = []
        beta[0] = logit((y.sum() + 0.5) / (len(y) + 1))
        for weight in weights:
            beta, _ = fit_ridge(binomial, x, outcome, weight, precision, beta)
            chances.append(expit(x @ beta))
        return np.array(chances)


@dataclass(frozen=True)
class Forest:
    """A regression forest that tries two columns at each split. `trees` is over all folds."""

    trees: int = 1000
    leaf: int = 5

    def predict(self, x: Floats, y: Bools, weights: Floats, seed: int) -> Floats:
        """Learn once for each row of `weights`, and give each fit's chance for every row of `x`."""
        from sklearn.ensemble import RandomForestRegressor

        model = RandomForestRegressor(
            max(self.trees // FOLDS, 1),
            min_samples_leaf=self.leaf,
            max_features=min(2, x.shape[1]),
            random_state=seed,
        )
        return np.array([model.fit(x[w > 0], y[w > 0], w[w > 0]).predict(x) for w in weights])


def folds_of(patient_id: NDArray[Any], seed: int) -> Ints:
    """Deal patients into folds by id, so that rows, or bootstrap copies, of one stay together."""
    names, index = np.unique(patient_id, return_inverse=True)
    return np.asarray(np.random.default_rng(seed).permutation(len(names))[index] % FOLDS)


def out_of_patient(
    learner: Logistic | Forest,
    x: Floats,
    y: Bools,
    fold: Ints,
    *,
    weight: Floats | None = None,
    seed: int = 0,
) -> Floats:
    """Give each row's probability from the other folds. A row of weight 0 teaches nothing."""
    weight = np.ones(len(y)) if weight is None else weight
    held_out = np.unique(fold)
    weights = weight * (fold != held_out[:, None])
    some_yes, some_no = weights @ y > 0, weights @ ~y > 0
    chances = np.repeat(1.0 * some_yes[:, None], len(y), axis=1)
    if (mixed := some_yes & some_no).any():
        chances[mixed] = learner.predict(x, y, weights[mixed], seed)
    return chances[np.searchsorted(held_out, fold), np.arange(len(y))]
