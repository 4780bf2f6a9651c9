"""The whole analysis of Fornili and others: adjusted hazards, their ratio, subgroups and a tree."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from models.arrays import Bools, Floats
from models.bootstrap import percentile_interval
from models.peann import ensemble, tree
from models.peann.cells import Cells, as_inputs, split_follow_up
from models.peann.results import Curves, HazardShape, Panel, points
from models.peann.rounding import Direction, Rounding
from models.peann.trial import Trial
from models.variables import Variable

UNITS = (4, 6, 9)
"""Two peaks take four units, one for each flank."""
DECAYS = (0.025, 0.1, 0.4, 1.6)
INTERVALS = 24
_MOST_CROSSED = 36


@dataclass(frozen=True)
class Recipe:
    """How to run the analysis. What is None is settled from the data."""

    until: float | None = None
    intervals: int | None = None
    units: Sequence[int] = UNITS
    decays: Sequence[float] = DECAYS
    starts: int = 10
    samples: int = 2000
    crossed: Sequence[str] | None = None
    seed: int = 0
    rounding: Direction | None = None


def analyse(
    trial: Trial, recipe: Recipe, progress: Callable[[str], None] = lambda _: None
) -> HazardShape:
    """Choose a network, fit it and resample it.

    An adjusted hazard is the mean of the hazards that a group's patients would have in one arm.
    """
    until = trial.usual_end() if recipe.until is None else recipe.until
    trial.require_events(until)
    # Intervals finer than the recorded times would add nothing.
    distinct_times = len(np.unique(trial.time[(trial.time > 0) & (trial.time <= until)]))
    edges = np.linspace(0, until, (recipe.intervals or min(INTERVALS, distinct_times or 1)) + 1)
    rounding = Rounding.of(trial.time[trial.event > 0], recipe.rounding)
    split = rounding.split_follow_up if rounding else split_follow_up
    cells = Cells.of(trial.design(), *split(trial.time, trial.event, edges))

    progress(f"Cross-validating on {len(cells):,} patients in {cells.reach.sum():,} merged rows…")
    settings = ensemble.cross_validate(
        cells,
        recipe.units,
        recipe.decays,
        starts=recipe.starts,
        seed=recipe.seed,
    )
    chosen = ensemble.best(settings)
    nets = ensemble.fit(cells, chosen.units, chosen.decay, recipe.starts, recipe.seed)

    panels = [(variables, _subgroups(variables)) for variables in _panels(trial, recipe.crossed)]
    groups = {"all patients": np.ones(len(cells), bool)}
    for _, subgroups in panels:
        groups |= subgroups
    statistic = _adjusted(trial, list(groups.values()), cells.times)
    progress(f"Resampling {chosen.units} units at decay {chosen.decay:g}, {recipe.samples} times…")
    estimate = statistic(nets)
    draws = ensemble.replicates(nets, cells, statistic, recipe.samples, seed=recipe.seed)
    values = np.concatenate([estimate[None], percentile_interval(draws, estimate)])

    curves, middles = {}, (edges[1:] + edges[:-1]) / 2
    notes = [rounding.note()] if rounding else []
    for index, (name, members) in enumerate(groups.items()):
        arms = [members & (trial.treatment.values == arm) for arm in (0, 1)]
        followed = np.all([cells.exposure[arm].any(axis=0) for arm in arms], axis=0)
        control, treated, ratio = (
            points(middles[followed], values[:, index, kind, followed]) for kind in range(3)
        )
        curves[name] = Curves(
            name=name,
            patients=int(members.sum()),
            events=int(trial.event[members & (trial.time <= until)].sum()),
            control_hazard=control,
            treated_hazard=treated,
            log_hazard_ratio=ratio,
        )
        if not followed.any():
            notes.append(f"{name}: an arm has no patients, so there are no curves.")
        elif not all(cells.events[arm].any() for arm in arms):
            notes.append(
                f"{name}: an arm has no events (separation), so the curves rest on the other "
                "patients and the decay."
            )
    if chosen.units < min(UNITS) or chosen.decay > max(DECAYS):
        notes.append(
            "This network is smoother than any of the default ones, so its bands may miss real "
            "peaks and changes over time."
        )

    cumulative_hazard = np.diff(edges) @ nets.rate(cells.inputs, cells.times)
    incidence = -np.expm1(-cumulative_hazard)[cells.pattern]
    control_name, treated_name = trial.treatment.groups()
    return HazardShape(
        **dict(curves["all patients"]),
        control=control_name,
        treated=treated_name,
        until=until,
        units=chosen.units,
        decay=chosen.decay,
        starts=recipe.starts,
        bootstrap_samples=recipe.samples,
        cross_validation=settings,
        panels=[
            Panel(
                covariates=[variable.name for variable in variables],
                columns=len(variables[-1].groups()),
                subgroups=[curves[name] for name in subgroups],
            )
            for variables, subgroups in panels
        ],
        tree=tree.grow([trial.treatment, *trial.covariates], incidence),
        notes=notes,
    )


def _panels(trial: Trial, crossed: Sequence[str] | None) -> list[list[Variable]]:
    by_name = {variable.name: variable for variable in trial.covariates}
    pair = [by_name[name] for name in crossed] if crossed else list(trial.covariates[:2])
    wanted = len(pair) == 2 and (crossed or len(_subgroups(pair)) <= _MOST_CROSSED)
    return [[variable] for variable in trial.covariates] + ([pair] if wanted else [])


def _subgroups(variables: Sequence[Variable]) -> dict[str, Bools]:
    return {
        ", ".join(name for name, _ in parts): np.all([mark for _, mark in parts], axis=0)
        for parts in product(*(variable.groups().items() for variable in variables))
    }


def _adjusted(
    trial: Trial, groups: list[Bools], times: Floats
) -> Callable[[ensemble.Ensemble], Floats]:
    """Make the statistic: (groups, control hazard | treated hazard | log ratio, intervals)."""
    others, pattern = np.unique(trial.design()[:, 1:], axis=0, return_inverse=True)
    # An empty subgroup gets everybody's curves, which are then not reported.
    counts = np.array([np.bincount(pattern, g | ~g.any()) for g in groups])
    shares = counts / counts.sum(axis=1, keepdims=True)
    arms = [as_inputs(np.insert(others, 0, arm, axis=1)) for arm in (-0.5, 0.5)]

    def statistic(nets: ensemble.Ensemble) -> Floats:
        control, treated = (shares @ nets.rate(inputs, times).T for inputs in arms)
        return np.stack([control, treated, np.log(treated / control)], axis=1)

    return statistic
