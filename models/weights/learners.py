"""Probabilities of a yes-or-no outcome, each from a model that never saw that patient."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import LogisticRegression

from models.arrays import Bools, Floats, Ints

FOLDS = 5


@dataclass(frozen=True)
class Logistic:
    """Logistic regression with a normal prior of this SD on each coefficient."""

    prior_sd: float = 2.0

    @cached_property
    def _model(self) -> Any:
        """Each fit starts from the last, to end sooner, so all must have the same columns."""
        return LogisticRegression(
            C=self.prior_sd**2, solver="newton-cholesky", tol=1e-6, warm_start=True
        )

    def predict(self, x: Floats, y: Bools, weight: Floats, new: Floats, seed: int) -> Floats:
        """Learn from `x` and `y`, and give the probability for each row of `new`."""
        return np.asarray(self._model.fit(x, y, weight).predict_proba(new)[:, 1])


@dataclass(frozen=True)
class Forest:
    """A regression forest that tries two columns at each split. `trees` is over all folds."""

    trees: int = 1000
    leaf: int = 5

    def predict(self, x: Floats, y: Bools, weight: Floats, new: Floats, seed: int) -> Floats:
        """Learn from `x` and `y`, and give the probability for each row of `new`."""
        model = RandomForestRegressor(
            max(self.trees // FOLDS, 1),
            min_samples_leaf=self.leaf,
            max_features=min(2, x.shape[1]),
            random_state=seed,
        )
        return np.asarray(model.fit(x, y, weight).predict(new))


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
    chance = np.zeros(len(y))
    for held_out in np.unique(fold):
        new, known = fold == held_out, (fold != held_out) & (weight > 0)
        if y[known].all() or not y[known].any():
            chance[new] = y[known].any()
        else:
            chance[new] = learner.predict(x[known], y[known], weight[known], x[new], seed)
    return chance
