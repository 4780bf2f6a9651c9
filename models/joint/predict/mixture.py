"""The sampler's proposal: a mixture of multivariate t distributions that learns from its tries."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from models.arrays import Floats
from models.joint.predict.points import PROPOSAL_DF, rotation, shuffle, t_points

_WIDE = 9.0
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
            np.concatenate([covariance, covariance * _WIDE]),
            _evened(np.concatenate([share * (1 - _WIDE_SHARE), share * _WIDE_SHARE])),
        )

    @property
    def modes(self) -> int:
        """Count the modes that the mixture was built around."""
        return len(self.share) // 2

    def propose(self, count: int, rng: np.random.Generator) -> Floats:
        """Draw effects of shape (effects, count)."""
        size, chance = self.centre.shape[1], rng.random()
        points, effects = t_points(size, count), np.empty((size, count), np.float32)
        roots = (self._roots @ rotation(size, int(chance * 2**32))).astype(np.float32)
        ends = [*(self.share[:-1].cumsum() * count + chance).astype(int).tolist(), count]
        centres = self.centre[:, :, None].astype(np.float32)
        for start, end, root, centre in zip([0, *ends], ends, roots, centres, strict=False):
            np.add(root @ points[:, start:end], centre, out=effects[:, start:end])
        return effects.take(shuffle(count), axis=1)

    def parts(self, effects: Floats) -> Floats:
        """Give each component's share times its density, (components, count), up to a constant."""
        whiten, centre, height = self._standardised
        standard = whiten @ effects
        standard -= centre
        np.square(standard, out=standard)
        kernel = standard.reshape(len(height), len(effects), -1).sum(axis=1, initial=1)
        parts = np.log(kernel, out=kernel)
        parts *= -(PROPOSAL_DF + len(effects)) / 2
        parts += height
        return np.asarray(np.exp(np.maximum(parts, -80, out=parts), out=parts))

    def refit(self, effects: Floats, weight: Floats) -> "Mixture":
        """Take one EM step towards tries whose weights sum to 1."""
        parts = self.parts(effects)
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


def _evened(share: Floats) -> Floats:
    """Give minor components more than their due: covering one too thinly biases the chains."""
    share = np.maximum(share**0.65, _SMALLEST_SHARE)
    return np.asarray(share / share.sum())
