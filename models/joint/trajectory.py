"""The shapes of a man's true log PSA over time: Z(t) = level(t) . coefficients(effects).

His effects are normal in every trajectory, so that all of them share one layout of `Draws`.
"""

from collections.abc import Callable
from functools import cache
from typing import Annotated, ClassVar, Literal

import numpy as np
from pydantic import Field

from models.arrays import Floats
from models.joint.quadrature import NODES_PER_PIECE
from models.record import Record

TrajectoryKind = Literal["parametric", "spline", "takeoff"]
STEEPEST_SLOPE = 1.5
"""Log PSA a year. Past this a steeper rise adds no hazard, or it would look impossible in a man
who has not recurred, and be taken for stray readings."""


class _Shape(Record):
    """What fitting and prediction know of a trajectory, beside the bases `level` and `slope`."""

    effects: ClassVar[tuple[str, ...]]
    correlated: ClassVar[int]
    """The first so many effects have a full covariance; the rest are independent."""
    steepest: ClassVar[float] = STEEPEST_SLOPE
    cuts: ClassVar[tuple[float, ...]] = ()
    """Years at which an integral over time needs to be cut, to follow the bends."""
    past_nodes: ClassVar[int] = NODES_PER_PIECE
    """Nodes in each piece of a new man's past hazard, which only tilts his posterior."""

    def coefficients(self, effects: Floats) -> Floats:
        """Turn effects, on the first axis, into the coefficients of the bases."""
        return effects


class Parametric(_Shape):
    """Z(t) = r0 + r1 ((1 + t)^-1.5 - 1) + r2 t: a start, an early fall and a long-term trend."""

    kind: Literal["parametric"] = "parametric"
    effects = ("start", "fall", "trend")
    correlated = 3
    steepest = np.inf
    past_nodes = 2

    @property
    def linear(self) -> "Parametric":
        """Give the part of the trajectory that is linear in its effects."""
        return self

    def level(self, years: Floats) -> Floats:
        """Give the basis of Z(t), shape (times, coefficients)."""
        return np.array([years**0, (1 + years) ** -1.5 - 1, years]).T

    def slope(self, years: Floats) -> Floats:
        """Give the basis of Z'(t), shape (times, coefficients)."""
        return np.array([np.zeros_like(years), -1.5 * (1 + years) ** -2.5, np.ones_like(years)]).T


_STRAIGHT_FROM = 12.0
_KNOTS = np.array([0, 0, 0, 0, 1, 2, 4, 7, _STRAIGHT_FROM, 19, 28, 39])


@cache
def _spline() -> Callable[..., Floats]:
    """Give cubic B-splines times (Phi_linear, Phi_nonlinear), with one column for each effect.

    A bend is a second difference of the B-splines' coefficients, allowing for their uneven places.
    Each bends the curve away from year 3, where most men are seen, so that it is nearly independent
    of the linear part.
    """
    from scipy.interpolate import BSpline  # Slow to import, and only this trajectory needs it.

    places = np.convolve(_KNOTS[1:-1], np.ones(3) / 3, "valid")
    inner, spacing = places[1:-1], (places[2:] - places[:-2]) / 2
    bends = np.maximum(np.sign(inner - 3) * (places[:, None] - inner), 0) / spacing
    columns = np.column_stack([np.ones_like(places), places - 3, bends])
    return BSpline(_KNOTS, columns, 3)  # type: ignore[no-any-return]


class Spline(_Shape):
    """A penalised B-spline: a line through year 3, and six bends that share one variance."""

    kind: Literal["spline"] = "spline"
    effects = ("level", "trend", *(f"bend_{number}" for number in range(1, 7)))
    correlated = 2

    @property
    def linear(self) -> "Spline":
        """Give the part of the trajectory that is linear in its effects."""
        return self

    def level(self, years: Floats) -> Floats:
        """Give the basis of Z(t), shape (times, coefficients)."""
        within = np.minimum(years, _STRAIGHT_FROM)
        return np.asarray(_spline()(within) + (years - within)[:, None] * self.slope(within))

    def slope(self, years: Floats) -> Floats:
        """Give the basis of Z'(t), shape (times, coefficients)."""
        return _spline()(np.minimum(years, _STRAIGHT_FROM), 1)


HINGE_SPACING = 0.5
HINGES = np.arange(1, 20.1, HINGE_SPACING)


class Takeoff(_Shape):
    """The parametric curve, whose slope rises by a lognormal amount at a lognormal time.

    For most men that time is beyond their lives. The take-off is shared between the two nearest
    of a row of rounded hinges, which keeps Z linear in its coefficients.
    """

    kind: Literal["takeoff"] = "takeoff"
    effects = (*Parametric.effects, "log_takeoff_year", "log_takeoff_slope")
    correlated = 3
    cuts = tuple(range(3, 21, 2))

    @property
    def linear(self) -> Parametric:
        """Give the part of the trajectory that is linear in its effects, which come first."""
        return Parametric()

    def coefficients(self, effects: Floats) -> Floats:
        """Turn effects, on the first axis, into the coefficients of the bases."""
        year = np.exp(np.clip(effects[-2], 0, 4))
        slope = np.exp(np.minimum(effects[-1], 4)).ravel()
        # Two rows past the last hinge take the take-offs that come later still.
        place = np.minimum((year.ravel() - float(HINGES[0])) / HINGE_SPACING, len(HINGES))
        before, linear = np.floor(place), len(effects) - 2
        rows = np.zeros((linear + len(HINGES) + 2, len(place)), effects.dtype)
        rows[:linear] = effects[:linear].reshape(linear, -1)
        cell = (before.astype(np.intp) + linear) * len(place) + np.arange(len(place))
        rows.ravel()[cell] = (before + 1 - place) * slope
        rows.ravel()[cell + len(place)] = (place - before) * slope
        return rows[:-2].reshape(-1, *effects.shape[1:])

    def level(self, years: Floats) -> Floats:
        """Give the basis of Z(t), shape (times, coefficients)."""
        straight = np.maximum(years[:, None] - HINGES - HINGE_SPACING / 2, 0)
        return np.hstack(
            [self.linear.level(years), straight + _ramp(years) ** 2 * HINGE_SPACING / 2]
        )

    def slope(self, years: Floats) -> Floats:
        """Give the basis of Z'(t), shape (times, coefficients)."""
        return np.hstack([self.linear.slope(years), _ramp(years)])


def _ramp(years: Floats) -> Floats:
    return np.clip((years[:, None] - HINGES) / HINGE_SPACING + 0.5, 0, 1)


Trajectory = Annotated[Parametric | Spline | Takeoff, Field(discriminator="kind")]
TRAJECTORIES: dict[TrajectoryKind, Trajectory] = {
    "parametric": Parametric(),
    "spline": Spline(),
    "takeoff": Takeoff(),
}
