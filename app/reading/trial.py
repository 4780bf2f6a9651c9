"""A table with one row for each patient of a study with two arms."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from app.reading import values
from app.reading.study import Study, reading_notes
from models.errors import InputError
from models.peann.trial import Trial
from models.variables import Variable

_CONTROL_WORDS = {"control", "placebo", "observation", "none", "standard", "untreated"}
_CONTROL_WORDS |= {"usual care", "standard care", "standard of care", "no", "false", "0"}


@dataclass(frozen=True)
class TrialColumns:
    """Which column has which role, and which level of the treatment is the control."""

    time: str
    event: str
    treatment: str
    covariates: Sequence[str] = ()
    categorical: Sequence[str] = ()
    control: str | None = None

    def names(self) -> list[str]:
        """List the columns."""
        return [self.time, self.event, self.treatment, *self.covariates]


def read_trial(study: Study, columns: TrialColumns, *, drop: bool) -> tuple[Trial, list[str]]:
    """Give the trial and notes on the reading, or raise every problem in the table."""
    time, event = study.read(columns.time, study.amount), study.read(columns.event, values.yes_no)
    treatment = study.variable(columns.treatment, categorical=True)
    covariates = study.variables(columns.covariates, columns.categorical)
    keep = study.complete(np.arange(len(time)), drop=drop)
    arms = _arms(treatment.take(keep), columns.control)
    trial = Trial(time[keep], event[keep], arms, tuple(v.take(keep) for v in covariates))
    return trial, reading_notes(int((~keep).sum()), trial.covariates)


def _arms(treatment: Variable, control: str | None) -> Variable:
    """Put the control first: the level named, or the one that says it is."""
    treatment.require_variety()
    seen, arm = np.unique(treatment.values, return_inverse=True)
    levels = [treatment.levels[int(level)] for level in seen]
    listed = ", ".join(map(values.shown, levels))
    if len(levels) > 2:
        raise InputError(f"{treatment.name} must have two levels, and has {len(levels)}: {listed}.")
    folded = [level.casefold() for level in levels]
    if control is None:
        named = [level in _CONTROL_WORDS for level in folded]
        if sum(named) != 1:
            raise InputError(f"Say with --control which {treatment.name} is the control: {listed}.")
        first = named.index(True)
    elif control.strip().casefold() in folded:
        first = folded.index(control.strip().casefold())
    else:
        raise InputError(f"--control must be a level of {treatment.name}: {listed}.")
    return Variable(treatment.name, 1.0 * (arm != first), (levels[first], levels[1 - first]))
