"""What every estimator starts from, and what each gives back."""

from dataclasses import dataclass

import numpy as np

from models.arrays import Bools, Floats, Ints
from models.cohort.clinical import log_psa
from models.regimes.plan import Plan
from models.weights.censoring import Censoring, fit_censoring
from models.weights.treatment import TreatmentModel, chance_of_starting
from models.weights.visits import Visits

_NEARLY = 0.8


@dataclass(frozen=True)
class Study:
    """A cohort's rows, with the modelled chance of what usual care did in each."""

    visits: Visits
    levels: Floats
    """The thresholds as log(PSA + 0.1), and then infinity, for never treating."""
    in_grace: Bools
    """ADT began within the grace period of this row's test."""
    chance_in_grace: Floats
    chance_before_next: Floats
    delay: float
    """When a regime starts ADT after its test: the mean of the waits within the grace period."""
    censoring: Censoring

    def prompts(self, since: float = 0) -> tuple[Bools, Bools]:
        """Mark the rising tests above each threshold, and the rows that follow none of them.

        Both are (rows, thresholds + 1). Tests before `since` prompt nothing.
        """
        visits, regimes = self.visits, np.arange(len(self.levels))
        passed = np.searchsorted(self.levels, visits.level)
        passed *= visits.rising & (visits.years >= since)
        # Lifting each man above the one before makes one running maximum start afresh with each.
        lift = visits.man * len(regimes)
        most = np.maximum.accumulate(passed + lift) - lift
        earlier = np.where(visits.first, 0, np.roll(most, 1))
        return passed[:, None] > regimes, earlier[:, None] <= regimes

    def starters(self, until: float) -> Ints:
        """Count the men who started ADT as each regime says, at under twice its threshold.

        A man whose PSA leapt far past a threshold shows nothing of treatment near it.
        """
        prompts, waiting = self.prompts()
        on_time = self.in_grace & (self.visits.years < until)
        near = self.visits.level[:, None] < self.levels + np.log(2)
        return np.asarray((prompts & waiting & near)[on_time].sum(axis=0))

    def waiters(self, plan: Plan) -> Ints:
        """Count the men left untreated after a rise to nearly each threshold, or beyond it.

        Under a firm rule for ADT there are none above the rule, and no weight can stand for them.
        Never treating is judged at the median PSA at which ADT began.
        """
        visits = self.visits
        followed = visits.patients.followup[visits.man] - visits.years > plan.grace_years
        left = visits.rising & followed & ~self.in_grace & (visits.years < plan.horizon_years)
        highest = np.full(len(visits.patients), -np.inf)
        np.maximum.at(highest, visits.man[left], visits.level[left])
        near = np.append(self.levels[:-1] + np.log(_NEARLY), np.median(visits.level[visits.starts]))
        return np.asarray((highest[:, None] > near).sum(axis=0))


def prepare(visits: Visits, plan: Plan, until: float) -> Study:
    """Fit the treatment and censoring models."""
    model: TreatmentModel = "flexible" if plan.estimator == "augmented" else plan.estimator
    grace = plan.grace_years
    in_grace = visits.wait <= grace
    within = chance_of_starting(visits, model, within=grace, trees=plan.trees, seed=plan.seed)
    # The two questions are one unless some wait outlasts the grace period or spans another test.
    before_next = within
    if (in_grace != visits.starts).any():
        before_next = chance_of_starting(visits, model, trees=plan.trees, seed=plan.seed)
    return Study(
        visits,
        log_psa(np.array([*plan.thresholds, np.inf])),
        in_grace,
        within,
        before_next,
        float(visits.wait[in_grace].mean()) if in_grace.any() else 0.0,
        fit_censoring(visits, until, model, trees=plan.trees, seed=plan.seed),
    )


@dataclass(frozen=True)
class Adherence:
    """How men stood to each regime at the horizon or their last contact: (men, thresholds + 1)."""

    raw: Floats
    """His adherence weight; 0 if he had departed from the regime."""
    truncated: Floats


@dataclass(frozen=True)
class Curves:
    """Means under each regime, and last under never treating: (thresholds + 1, times)."""

    times: Floats
    risk: Floats
    years_lost: Floats
    """To recurrence, by each time."""
    years_on_adt: Floats
    """Before recurrence."""
    influence: Floats
    """(men, thresholds + 1, times): each man's part in the error of `years_lost`."""

    def error(self, against: int | None = None) -> Floats:
        """Give the standard error of `years_lost`, or of its difference from one regime's."""
        part = self.influence if against is None else self.influence - self.influence[:, [against]]
        return np.asarray(np.sqrt(np.einsum("mbt,mbt->bt", part, part)), dtype=float)
