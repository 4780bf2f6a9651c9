"""One man, and a cohort of men. Time is in years since radiotherapy ended."""

from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Literal, Self

import numpy as np
from numpy.typing import NDArray

from models.arrays import Bools, Floats, Ints
from models.cohort.clinical import ZERO_PSA_LIMIT
from models.errors import InputError

Population = Literal["radiotherapy_alone", "radiotherapy_with_adt"]


@dataclass(frozen=True)
class Baseline:
    """What was known before treatment. `t_stage` is 1 to 4 and `gleason` is the sum."""

    psa: float
    t_stage: int
    gleason: int
    eqd2_gy: float | None = None


@dataclass(frozen=True)
class History:
    """A man's PSAs, oldest first. Where `below_limit` is set, `psa` is the limit."""

    years: Floats
    psa: Floats
    below_limit: Bools

    def __len__(self) -> int:
        return len(self.years)

    @cached_property
    def above_nadir(self) -> Floats:
        """Give each test's height above the lowest so far. A limit counts as no rise."""
        return np.where(self.below_limit, 0, self.psa - np.minimum.accumulate(self.psa))

    def until(self, years: float) -> "History":
        """Keep what was known at a given time."""
        known = self.years <= years
        return History(self.years[known], self.psa[known], self.below_limit[known])


@dataclass(frozen=True)
class Man:
    """A man known to be untreated and free of clinical recurrence up to `as_of`."""

    baseline: Baseline
    history: History
    as_of: float


@dataclass(frozen=True)
class Tests:
    """The PSAs of many men, sorted by man and then time, with one for each man and time."""

    __test__ = False

    man: Ints
    years: Floats
    psa: Floats
    below_limit: Bools

    @classmethod
    def tidy(cls, man: Ints, years: Floats, psa: Floats, below_limit: Bools) -> Self:
        """Sort raw results, read 0 as "<0.1", and keep the highest of those taken together.

        A measured value counts as higher than a limit, which says only what the PSA was not.
        """
        below_limit = below_limit | (psa == 0)
        psa = np.where(psa == 0, ZERO_PSA_LIMIT, psa)
        order = np.lexsort((psa, ~below_limit, years, man))
        last = np.ones(len(order), dtype=bool)
        last[:-1] = (np.diff(man[order]) != 0) | (np.diff(years[order]) != 0)
        keep = order[last]
        return cls(man[keep], years[keep], psa[keep], below_limit[keep])

    def __len__(self) -> int:
        return len(self.man)

    def where(self, keep: Bools) -> "Tests":
        """Keep the marked tests."""
        return Tests(self.man[keep], self.years[keep], self.psa[keep], self.below_limit[keep])

    def history(self, rows: slice = slice(None)) -> History:
        """View the rows of one man as his history."""
        return History(self.years[rows], self.psa[rows], self.below_limit[rows])


@dataclass(frozen=True)
class Patients:
    """One entry for each man. NaN is a missing value, and None a column that is absent.

    `salvage_adt_start` is infinite for a man who never started it.
    """

    patient_id: NDArray[np.str_]
    baseline_psa: Floats
    t_stage: Floats
    gleason: Floats
    followup: Floats
    recurred: Bools
    salvage_adt_start: Floats
    eqd2_gy: Floats | None = None
    age: Floats | None = None
    died: Floats | None = None
    radiotherapy_end: Floats | None = None
    """As ordinal days, where the cohort was given in dates."""

    def __len__(self) -> int:
        return len(self.patient_id)

    def where(self, keep: Bools | Ints) -> "Patients":
        """Pick men by mark or by position."""
        columns = {field.name: getattr(self, field.name) for field in fields(self)}
        return replace(self, **{k: v[keep] for k, v in columns.items() if v is not None})

    @property
    def complete(self) -> Bools:
        """Mark the men who have every value that the fit needs."""
        needed = [self.baseline_psa, self.t_stage, self.gleason, self.salvage_adt_start]
        if self.eqd2_gy is not None:
            needed.append(self.eqd2_gy)
        return np.asarray(~np.isnan(needed).any(axis=0))

    @property
    def treated(self) -> Bools:
        """Mark the men who started salvage ADT during follow-up."""
        return np.isfinite(self.salvage_adt_start)


@dataclass(frozen=True)
class Cohort:
    """Men and their PSAs from the end of radiotherapy up to salvage ADT or the end of follow-up."""

    patients: Patients
    tests: Tests
    simulated: bool = False
    population: Population = "radiotherapy_alone"

    def __len__(self) -> int:
        return len(self.patients)

    @cached_property
    def first_test(self) -> Ints:
        """Man i owns the tests from `first_test[i]` up to `first_test[i + 1]`."""
        return np.searchsorted(self.tests.man, np.arange(len(self) + 1))

    def where(self, keep: Bools) -> "Cohort":
        """Keep the marked men and their tests."""
        tests = self.tests.where(keep[self.tests.man])
        renumbered = replace(tests, man=(np.cumsum(keep) - 1)[tests.man])
        return replace(self, patients=self.patients.where(keep), tests=renumbered)

    def check_counts_as(self, data: Literal["simulated", "clinical"]) -> None:
        """Raise `InputError` if simulated men are being called clinical."""
        if self.simulated and data == "clinical":
            raise InputError("This cohort is marked as simulated, so it cannot count as clinical.")

    def at_risk(self, years: float) -> Bools:
        """Mark the men still followed, recurrence-free and not known to be treated at a time."""
        men = self.patients
        left_well = (men.followup == years) & ~men.recurred
        if men.died is not None:
            left_well &= men.died != 1
        return np.asarray(((men.followup > years) | left_well) & ~(men.salvage_adt_start <= years))

    def man(self, index: int, as_of: float) -> Man:
        """Give one man as he was known at a time. His stage and grade must be present."""
        men = self.patients
        dose = None if men.eqd2_gy is None or np.isnan(men.eqd2_gy[index]) else men.eqd2_gy[index]
        baseline = Baseline(
            float(men.baseline_psa[index]), int(men.t_stage[index]), int(men.gleason[index]), dose
        )
        rows = slice(self.first_test[index], self.first_test[index + 1])
        return Man(baseline, self.tests.history(rows).until(as_of), as_of)
