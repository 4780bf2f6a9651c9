"""The sampler's proposal: a mixture of multivariate t distributions that learns from its tries."""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Self

import numpy as np

from models.arrays import Floats
from models.joint.predict.points import PROPOSAL_DF, chances, dealing, t_points

_FIRST_GUESS = 1.5
"""Newton's curvature at a mode understates the variance around it, and too wide does less harm."""
_WIDE = 5.0
"""Each mode is given a twin with this many times the variance, to reach shoulders and tails."""
_WIDE_SHARE = 0.15
_SMALLEST_SHARE = 0.02
_T_SHRINK = 0.85
"""A t proposal fits a nearly normal target best when its scale is a little under the variance."""
_INERTIA = 10
"""A component's present shape counts as this many tries when it is refitted."""


@dataclass(frozen=True)
class Mixture:
    """Centres (components, effects), covariances of what each covers, and shares."""

    centre: Floats
    covariance: Floats
    share: Floats

    @classmethod
    def around(cls, centre: Floats, covariance: Floats, share: Floats) -> Self:
        """Cover the given modes, each with a close component and a wide one."""
        return cls(
            np.concatenate([centre, centre]),
            np.concatenate([covariance, covariance * _WIDE]) * _FIRST_GUESS,
            _evened(np.concatenate([share * (1 - _WIDE_SHARE), share * _WIDE_SHARE])),
        )

    def propose(self, rounds: int, hands: int, batch: int, seed: int) -> tuple[Floats, Floats]:
        """Draw effects, (effects, rounds x hands), with their log densities up to a constant.

        The components follow one another through the rounds, so every hand has a like mix.
        """
        size, count = self.centre.shape[1], rounds * hands
        turn, offset = chances(size, seed)
        points, effects = t_points(size, count, batch), np.empty((size, count), np.float32)
        roots = (self._roots @ turn).astype(np.float32)
        ends = [*(self.share[:-1].cumsum() * count + offset).astype(int).tolist(), count]
        centres = self.centre[:, :, None].astype(np.float32)
        for start, end, root, centre in zip([0, *ends], ends, roots, centres, strict=False):
            np.add(root @ points[:, start:end], centre, out=effects[:, start:end])
        effects = effects.take(dealing(rounds, hands, batch), axis=1)
        return effects, np.log(self._parts(effects).sum(axis=0))

    def _parts(self, effects: Floats) -> Floats:
        """Give each component's share times its density, (components, count), up to a constant."""
        whiten, centre, height = self._standardised
        standard = whiten @ effects
        standard -= centre
        np.square(standard, out=standard)
        kernel = standard.reshape(len(height), len(effects), -1).sum(axis=1, initial=1)
        parts = np.log(kernel, out=kernel)
        parts *= -(PROPOSAL_DF + len(effects)) / 2
        parts += height
        return np.asarray(np.exp(parts.clip(-80, 0, out=parts), out=parts))

    def refit(self, effects: Floats, weight: Floats) -> "Mixture":
        """Take one EM step towards tries whose weights sum to 1."""
        parts = self._parts(effects)
        claim = parts * (weight / parts.sum(axis=0))
        share = claim.sum(axis=1, dtype=float)
        inertia = _INERTIA * float(weight @ weight)
        deviation = effects - self.centre[:, :, None].astype(np.float32)
        weighted = deviation * claim[:, None]
        move = weighted.sum(axis=2) / (share + inertia)[:, None]
        second = (weighted @ deviation.mT + inertia * self.covariance) / (share + inertia)[
            :, None, None
        ]
        covariance = second - move[:, :, None] * move[:, None]
        covariance += 1e-5 * second * np.eye(len(effects))
        return Mixture(self.centre + move, covariance, _evened(share))

    @cached_property
    def _roots(self) -> Floats:
        return np.linalg.cholesky(self.covariance * _T_SHRINK)

    @cached_property
    def _standardised(self) -> tuple[Floats, Floats, Floats]:
        """Stack each component's whitening, its whitened centre and its log height."""
        whiten = np.linalg.inv(self._roots) / PROPOSAL_DF**0.5
        height = np.log(self.share * whiten.diagonal(axis1=1, axis2=2).prod(axis=1))
        return (
            whiten.reshape(-1, whiten.shape[-1]).astype(np.float32),
            np.matvec(whiten, self.centre).reshape(-1, 1).astype(np.float32),
            (height - height.max())[:, None].astype(np.float32),
        )


class OneMode:
    """`Mixture.around` a single mode. Its tries are a linear map of ones that all men share."""

    def __init__(self, centre: Floats, covariance: Floats) -> None:
        self.centre, self.covariance = centre, covariance
        self._root = np.linalg.cholesky(covariance[0]).astype(np.float32)

    def propose(self, rounds: int, hands: int, batch: int, seed: int) -> tuple[Floats, Floats]:
        """Draw effects as the mixture would."""
        standard, log_density = _standard_tries(len(self._root), rounds, hands, batch, seed)
        effects = self._root @ standard
        effects += self.centre.T.astype(np.float32)
        return effects, log_density

    def refit(self, effects: Floats, weight: Floats) -> Mixture:
        """Refit the mixture that this stands for."""
        return Mixture.around(self.centre, self.covariance, np.ones(1)).refit(effects, weight)


@lru_cache(maxsize=32)
def _standard_tries(size: int, *which: int) -> tuple[Floats, Floats]:
    return Mixture.around(np.zeros((1, size)), np.eye(size)[None], np.ones(1)).propose(*which)


def _evened(share: Floats) -> Floats:
    """Give minor components more than their due: covering one too thinly biases the chains."""
    share = np.maximum(share**0.65, _SMALLEST_SHARE)
    return np.asarray(share / share.sum())
