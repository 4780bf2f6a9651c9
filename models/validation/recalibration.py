"""Moving a model's baseline hazard to suit a cohort that is too small for a refit.

The hazard is multiplied by exp(shift), and all else is kept. Each man's effects are integrated out
over the sampler's posterior, so the shift's likelihood is that of the whole joint model.
"""

from dataclasses import replace
from functools import partial

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.special import logsumexp

from models.arrays import Floats
from models.cohort.records import Cohort
from models.errors import InputError
from models.interval import Interval
from models.joint.draws import scalars
from models.joint.header import SMALLEST_GROUP, Recalibration, TrainingData, publishable
from models.joint.model import JointModel
from models.joint.predict import forecast
from models.joint.predict.population import Population
from models.joint.predict.sampler import sample
from models.parallel import run_each
from models.validation import phoenix

_SHIFTS = np.linspace(-4, 4, 41)
_PRIOR_SD = 1.0
_INSTANT = 1e-3
"""The hazard at a recurrence is taken as its mean over this many years before."""


def recalibrate(
    model: JointModel, cohort: Cohort, *, name: str, data: TrainingData, seed: int
) -> JointModel:
    """Give a new model for a cohort of complete men, with no result that the shift outdates."""
    header, draws = model.header, model.draws
    cohort.check_counts_as(data)
    if cohort.population != header.population:
        raise InputError(
            f"The model is for {header.population}, and the cohort {cohort.population}."
        )
    if "dose" in header.specification.covariates and cohort.patients.eqd2_gy is None:
        raise InputError("This model has a dose effect, so the cohort needs the column dose_gy.")
    recurrences = int(cohort.patients.recurred.sum())
    if recurrences < SMALLEST_GROUP:
        raise InputError(
            f"Too few events to recalibrate: the cohort has {recurrences} recurrences, and at "
            f"least {SMALLEST_GROUP} are needed."
        )
    shift = _shifts(Population.of(header.specification, draws), cohort, seed)
    draws = replace(draws, log_baseline_hazard=draws.log_baseline_hazard + shift[:, None])
    parameters = dict(header.parameters)
    for parameter, values in scalars(header.specification, draws):
        if parameter.startswith("log_baseline_hazard"):
            mean, lower, upper = np.round([values.mean(), *np.quantile(values, [0.025, 0.975])], 5)
            update = {"mean": float(mean), "lower": float(lower), "upper": float(upper)}
            parameters[parameter] = parameters[parameter].model_copy(update=update)
    ratio, lower, upper = np.exp(np.quantile(shift, [0.5, 0.025, 0.975])).round(4)
    kept = {key: value for key, value in header if key not in {"validations", "regimes"}}
    changed = {
        "name": name,
        "training_data": header.training_data if data == "clinical" else "simulated",
        "parameters": parameters,
        "recalibration": Recalibration(
            of_model=model.id,
            patients=publishable(len(cohort)),
            recurrences=publishable(recurrences),
            hazard_ratio=Interval(estimate=ratio, lower=lower, upper=upper),
            recurrences_on_phoenix_dates=phoenix.suspect(cohort),
        ),
    }
    return JointModel(type(header).model_validate(kept | changed), draws)


def _shifts(population: Population, cohort: Cohort, seed: int) -> Floats:
    """Draw one shift for each stored draw."""
    log_density, chains = -0.5 * (_SHIFTS / _PRIOR_SD) ** 2, len(population.draws)
    expected = np.zeros(chains)
    one_man = partial(_one_man, population, cohort, seed=seed)
    for likelihood, by_draw in run_each(one_man, range(len(cohort))):
        log_density, expected = log_density + likelihood, expected + by_draw
    fine = np.linspace(_SHIFTS[0], _SHIFTS[-1], 4001)
    log_density = CubicSpline(_SHIFTS, log_density)(fine)
    cumulative = np.exp(log_density - log_density.max()).cumsum()
    evenly = (np.random.default_rng(seed).permutation(chains) + 0.5) / chains
    # A draw that already expects more recurrences in these men needs a smaller shift.
    excess = np.log(expected) - np.log(expected).mean()
    return np.asarray(np.interp(evenly, cumulative / cumulative[-1], fine) - excess)


def _one_man(
    population: Population, cohort: Cohort, index: int, seed: int
) -> tuple[Floats, Floats]:
    """Give his log likelihood at each shift, and his chance of recurring under each draw."""
    men = cohort.patients
    end = men.followup[index]
    untreated = min(men.salvage_adt_start[index], end)
    posterior = sample(population, cohort.man(index, untreated), seed)
    hazard, effects = posterior.hazard, posterior.effects.astype(float)
    before, total = hazard.cumulative(effects, np.array([0, untreated, end]))
    total = before + forecast.with_salvage_adt(posterior, total - before)
    # The samples already allow for his having stayed well, under the old hazard, while untreated.
    log_weight = before - np.exp(_SHIFTS)[:, None] * total
    if men.recurred[index]:
        at_end = hazard.cumulative(effects, np.array([max(end - _INSTANT, 0), end]))[0]
        log_weight += _SHIFTS[:, None] + np.log(at_end)
    chains = len(population.draws)
    bounded = -np.expm1(-total)
    counts = np.bincount(posterior.draw, minlength=chains)
    by_draw = np.bincount(posterior.draw, bounded - bounded.mean(), chains) / np.maximum(counts, 1)
    return logsumexp(log_weight, axis=1), bounded.mean() + by_draw
