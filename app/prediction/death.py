"""Death from another cause in one man's result, where the model and his age allow it."""

from collections.abc import Callable
from functools import partial

import numpy as np

from app.prediction.assess import DECIMALS
from app.prediction.notices import Caution
from app.prediction.record import Chance, FirstEvent
from app.prediction.served import ServedModel
from models.arrays import Floats
from models.death.competing import first_events
from models.joint.predict import forecast

DeathHazard = Callable[[Floats, int], Floats]
"""From years ahead, and a number of samples, to his cumulative hazard (times, samples)."""
_FAR_YEARS = 10


def hazard_of(
    model: ServedModel, age: float | None, as_of: float
) -> tuple[DeathHazard | None, list[Caution]]:
    """Give his hazard of death if it can be known, and any word on his age."""
    mortality = model.header.mortality
    if mortality is None or age is None:
        return None, []
    hazard = partial(mortality.cumulative_hazard, age, as_of)
    outside = max(mortality.youngest - age, age - mortality.oldest)
    if outside <= 0:
        return hazard, []
    far = outside > _FAR_YEARS
    message = (
        f"An age of {age:g} is outside that of the men behind this model "
        f"({mortality.youngest:g} to {mortality.oldest:g}), so the chance of dying of something "
        f"else first is {'not given' if far else 'less sure'}."
    )
    caution = Caution(code="age_outside_training_range", severity="warning", message=message)
    return None if far else hazard, [caution]


def first_event(recurrence: Floats, death: DeathHazard, ahead: Floats) -> FirstEvent:
    """Say which comes first, from his cumulative hazard of recurrence at each of the times."""
    band = forecast.summarise(first_events(recurrence, death(ahead, recurrence.shape[1])))
    means = band.centre.round(DECIMALS)
    means[means.argmax()] += 1 - means.sum()
    rows = np.array([means, np.minimum(band.lower, means), np.maximum(band.upper, means)])
    recurs, dies, neither = (
        Chance(probability=mean, lower=lower, upper=upper)
        for mean, lower, upper in rows.round(DECIMALS).T.tolist()
    )
    return FirstEvent(recurrence=recurs, death=dies, neither=neither)
