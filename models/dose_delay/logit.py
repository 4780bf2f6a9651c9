"""Logistic regression for two or more categories, by Newton's method."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations_with_replacement

import numpy as np
from scipy.special import log_softmax

from models.arrays import Floats, Ints

Term = tuple[Floats, Floats]
"""A score for each category, and a design: the term adds score * (x . beta) to a log chance."""
_MOST_STEPS = 60


@dataclass(frozen=True)
class Logit:
    """Coefficients term by term, their information, and the chances, (categories, rows)."""

    coefficients: Floats
    information: Floats
    chances: Floats


def fit(
    terms: Sequence[Term], category: Ints, weight: Floats | float = 1.0, ridge: float = 0.0
) -> Logit:
    """Maximise the weighted log likelihood, less ridge * |beta|^2 / 2."""
    ends = np.cumsum([x.shape[1] for _, x in terms])
    parts = [slice(end - x.shape[1], end) for end, (_, x) in zip(ends, terms, strict=True)]
    scores, rows = np.array([score for score, _ in terms], float), np.arange(len(category))

    def evaluate(beta: Floats) -> tuple[float, Floats]:
        linear = np.array([x @ beta[part] for (_, x), part in zip(terms, parts, strict=True)])
        logs = log_softmax(scores.T @ linear, axis=0)
        return (weight * logs[category, rows]).sum() - ridge * beta @ beta / 2, np.exp(logs)

    beta = np.zeros(ends[-1])
    value, chances = evaluate(beta)
    for _ in range(_MOST_STEPS):
        means, information = scores @ chances, ridge * np.eye(len(beta))
        residuals = weight * (scores[:, category] - means)
        gradient = np.concatenate([r @ x for r, (_, x) in zip(residuals, terms, strict=True)])
        for a, b in combinations_with_replacement(range(len(terms)), 2):
            covariance = weight * ((scores[a] * scores[b]) @ chances - means[a] * means[b])
            information[parts[a], parts[b]] += (terms[a][1].T * covariance) @ terms[b][1]
            information[parts[b], parts[a]] = information[parts[a], parts[b]].T
        step = np.linalg.lstsq(information, gradient - ridge * beta)[0]
        if step @ information @ step < 1e-15:
            break
        while (found := evaluate(beta + step))[0] < value - 1e-10 * (1 + abs(value)):
            step /= 2
        beta, (value, chances) = beta + step, found
    return Logit(beta, information, chances)


def independent(x: Floats) -> Floats:
    """Give uncorrelated columns, of mean square 1, that span the same space as these."""
    size, direction = np.linalg.eigh(x.T @ x / len(x))
    kept = size > 1e-10 * size[-1]
    return np.asarray(x @ (direction[:, kept] / np.sqrt(size[kept])))
