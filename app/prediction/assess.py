"""The gate in front of every risk: a man gets his posterior only if it is safe to show."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np

from app.prediction import limits, rises
from app.prediction.notices import Caution, Error, RefusalError
from app.prediction.served import ServedModel
from models.cohort import course
from models.cohort.records import Man
from models.joint.predict import forecast
from models.joint.predict.guard import Pattern, pattern
from models.joint.predict.sampler import Posterior, sample_each

DECIMALS = 5
RISING_BEYOND_MODEL = Error(
    code="psa_rising_beyond_model",
    field="psa",
    message=(
        "Your recent PSA is higher than this model can account for, so any figure it gave could "
        "be too low, and none is shown. This does not by itself mean that the cancer has come "
        "back: an infection, or a mistake in the test, can also raise PSA. Please repeat the test "
        "and see your doctor soon."
    ),
)
POSSIBLE_TREATMENT = Error(
    code="possible_salvage_adt",
    field="salvage_adt",
    message=(
        "PSA rose and then fell steeply, as it does when hormone therapy starts. Say whether there "
        "has been any hormone therapy since radiotherapy."
    ),
)
_FELL = Caution(
    code="psa_fell_after_rise",
    severity="warning",
    message=(
        "PSA rose and then fell steeply. This result holds only if no treatment caused that fall."
    ),
)


@dataclass(frozen=True)
class Assessment:
    """A posterior that may be shown, with the warnings that must go with it."""

    posterior: Posterior
    cautions: list[Caution]

    def risk(self, horizon_years: float) -> tuple[float, float, float]:
        """Give his risk within a horizon, then its lower and upper limits, rounded as shown."""
        band = forecast.risk(forecast.hazard_within(self.posterior, horizon_years))
        mean, lower, upper = (
            np.concatenate([band.centre, band.lower, band.upper]).round(DECIMALS).tolist()
        )
        return mean, lower, upper


def assess(
    model: ServedModel, man: Man, *, horizon_years: float, seed: int, known_untreated: bool
) -> Assessment:
    """Sample an eligible man's posterior, or raise `RefusalError`."""
    [found] = assess_each(
        model, [man], horizon_years=horizon_years, seed=seed, known_untreated=known_untreated
    )
    if isinstance(found, RefusalError):
        raise found
    return found


def assess_each(
    model: ServedModel,
    men: Sequence[Man],
    *,
    horizon_years: float,
    seed: int,
    known_untreated: bool,
) -> list[Assessment | RefusalError]:
    """Give each man what `assess` would, at less cost."""
    noticed = [list(_notices(model, man, horizon_years, known_untreated)) for man in men]
    complete = [all(notice.code != "missing_field" for notice in own) for own in noticed]
    posteriors = iter(sample_each(model.population, list(compress(men, complete)), seed))
    return [
        _verdict(model, next(posteriors) if sampled else None, notices)
        for sampled, notices in zip(complete, noticed, strict=True)
    ]


def _notices(
    model: ServedModel, man: Man, horizon_years: float, known_untreated: bool
) -> Iterator[Caution | Error]:
    yield from limits.check(model.header, man, horizon_years)
    if course.fell_steeply_after_rise(man.history):
        yield _FELL if known_untreated else POSSIBLE_TREATMENT


def _verdict(
    model: ServedModel, posterior: Posterior | None, notices: list[Caution | Error]
) -> Assessment | RefusalError:
    """Put a rise beyond the model before any other refusal: it is the one that he must act on."""
    errors = [notice for notice in notices if isinstance(notice, Error)]
    found = posterior and pattern(posterior)
    if found is Pattern.BEYOND:
        errors.insert(0, RISING_BEYOND_MODEL)
    if errors or not posterior:
        return RefusalError(errors)
    population = model.header.population
    risen = rises.cautions(posterior.man, population, above_curve=found is Pattern.HIGH)
    return Assessment(posterior, risen + [n for n in notices if isinstance(n, Caution)])
