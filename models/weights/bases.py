"""Columns that let a linear model bend."""

import numpy as np

from models.arrays import Floats


def knots_of(values: Floats, count: int, trim: float = 0.01) -> Floats:
    """Place knots at evenly spaced quantiles, the outer two just inside the range."""
    return np.unique(np.quantile(values, np.linspace(trim, 1 - trim, count)))


def ramps(values: Floats, knots: Floats) -> Floats:
    """Give a linear spline that is flat beyond its knots, shape (values, knots - 1).

    Each column climbs from 0 to 1 between two knots, so a ridge penalty favours a flat curve.
    """
    climbed = values[:, None] - knots[:-1]
    climbed /= np.diff(knots)
    return np.asarray(np.clip(climbed, 0, 1, out=climbed))


def cubic(values: Floats, inner_knots: int) -> Floats:
    """Give a cubic B-spline basis with knots at quantiles, less one column for the intercept."""
    from scipy.interpolate import BSpline

    knots = knots_of(values, inner_knots + 2, trim=0)
    if len(knots) < 2:
        return np.empty((len(values), 0))
    return np.asarray(BSpline.design_matrix(values, np.pad(knots, 3, "edge"), 3).toarray()[:, 1:])
