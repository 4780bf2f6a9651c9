"""What followed a landmark, under each way of treating salvage ADT.

Every metric takes its cases and controls from here. A case recurred by the horizon, the horizon
itself included. A control was followed to the horizon without recurring. Anyone else is censored,
and the cases and controls are weighted by the inverse chance of not having been.
"""

from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Literal, Self

import numpy as np

from models.arrays import Bools, Floats, Ints
from models.cohort.records import Cohort
from models.survival.spells import Spells
from models.weights.cumulative import truncate
from models.weights.spells import weighted_spells
from models.weights.treatment import chance_of_starting
from models.weights.visits import visits_of

Handling = Literal["weight", "censor", "event", "ignore"]
HEAVIEST_WEIGHT = 30
_MATCHED_SHARE = 0.6


@dataclass(frozen=True)
class FollowUp:
    """A cohort of complete men, followed with salvage ADT handled in one way."""

    cohort: Cohort
    handling: Handling
    seed: int = 0

    @cached_property
    def _spells(self) -> Spells:
        if self.handling == "weight":
            visits = visits_of(self.cohort, longest_gap=np.inf)
            return weighted_spells(
                visits, chance_of_starting(visits, seed=self.seed, cross_fit=False)
            )
        spells = Spells.of(self.cohort.patients)
        if self.handling == "ignore":
            return spells
        spells = spells.take(~spells.on_adt)
        if self.handling == "event":
            return replace(spells, event=spells.event | self.cohort.patients.treated[spells.man])
        return spells

    def after(self, landmark: float, until: float) -> Spells:
        """Follow the men who were untreated at a landmark, with weights counted from there."""
        spells = self._spells.within(landmark, until)
        spells = spells.take(self.cohort.patients.salvage_adt_start[spells.man] > landmark)
        first = np.searchsorted(spells.man, spells.man)
        return replace(
            spells, weight=truncate(spells.weight / spells.weight[first], cap=HEAVIEST_WEIGHT)
        )

    def outcomes(self, men: Ints, landmark: float, horizon: float) -> "Outcomes":
        """Give the outcomes of men who were at risk at a landmark, in the order given."""
        spells, size = self.after(landmark, landmark + horizon), len(self.cohort)
        last = spells.take(spells.last)
        stop, case, weight = np.full(size, float(landmark)), np.zeros(size, bool), np.ones(size)
        stop[last.man], case[last.man], weight[last.man] = last.stop, last.event, last.weight
        control = ~case & (stop == landmark + horizon)
        # Weights already stand in for the men who started ADT, so they are not lost as well.
        replaced = (stop == self.cohort.patients.salvage_adt_start) & (self.handling == "weight")
        lost = ~(case | control | replaced)
        treated = self.cohort.patients.salvage_adt_start <= landmark + horizon
        return Outcomes(stop - landmark, case, control, lost, weight, treated).take(men)


@dataclass(frozen=True)
class Outcomes:
    """One entry for each man. `years` runs from the landmark to the end of his follow-up."""

    years: Floats
    case: Bools
    control: Bools
    lost: Bools
    adt_weight: Floats
    treated: Bools
    """He started salvage ADT before the horizon."""

    def take(self, men: Ints | Bools) -> Self:
        """Pick men by position or by mark."""
        return replace(self, **{f.name: getattr(self, f.name)[men] for f in fields(self)})

    @property
    def unmatched(self) -> bool:
        """Tell whether the weights of the untreated men fall far short of replacing the treated."""
        replaced = ~(self.case | self.control | self.lost)
        extra = (self.adt_weight[~replaced] - 1).sum()
        return bool(replaced.sum() >= 10 and extra < _MATCHED_SHARE * replaced.sum())

    def weights(self, copies: Floats) -> Floats:
        """Give weights that sum to 1 over the cases and controls, with so many copies of each man.

        The chance of not being lost is Kaplan-Meier's, with events first at a tie. The weighted
        share of cases is then exactly the Kaplan-Meier risk. Weights are NaN if nobody was
        followed to the horizon and some were lost after the last case, since the risk is unknown.
        """
        order, lost, known = self._order, self.lost[self._order], self.case | self.control
        counted = copies[order]
        remaining = np.maximum(counted[::-1].cumsum()[::-1], 1e-12)
        kept = np.empty(len(order))
        kept[order] = np.cumprod(1 - lost * counted / remaining)
        if not kept.min(initial=1) > 0 or not copies[known].any():
            return np.full(len(order), np.nan)
        weight = known * copies * self.adt_weight / kept
        return np.asarray(weight / weight.sum())

    @cached_property
    def _order(self) -> Ints:
        return np.lexsort((self.lost, self.years))
