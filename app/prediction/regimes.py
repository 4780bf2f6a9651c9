"""The regime responses, for the population and for one man."""

import datetime
from typing import Any

import numpy as np

from app.prediction import death, eligibility
from app.prediction.notices import Assumption, Caution
from app.prediction.predict import admit
from app.prediction.regime_record import (
    Crossing,
    ManRegimes,
    MenLikeHim,
    OwnProjection,
    OwnRegime,
    PopulationRegimes,
    RegimeRequest,
    Waning,
)
from app.prediction.served import ServedModel
from app.prediction.timeline import years_after
from models.arrays import Floats
from models.cohort.clinical import DAYS_PER_YEAR
from models.cohort.records import Man
from models.interval import Interval
from models.regimes.groups import RISK_GROUPS, risk_level
from models.regimes.plan import FEWEST_YEARS_AHEAD
from models.regimes.projection import Futures, project
from models.regimes.results import NO_VERDICT, Landmark, PopulationResult, RegimeResults, Verdict
from models.regimes.summary import DECIMALS, interval, landmark_rows

WANINGS = (0.0, 0.2, 0.5)
"""None, the paper's, and a fast one: a hazard ratio of 0.24 is gone in 7 years, or in 3."""

_OWN_TESTS = Assumption(
    code="own_projection",
    message=(
        "The personal projection assumes a PSA test every six months, and that the model's "
        "picture of PSA and of hormone therapy holds in the years ahead."
    ),
)
_OWN_DEATH = {
    True: Assumption(
        code="own_projection_allows_for_death",
        message=(
            "The personal projection allows for death from another cause at this age: it counts "
            "only years alive and free of recurrence."
        ),
    ),
    False: Assumption(
        code="own_projection_without_death",
        message="The personal projection assumes that death from another cause is not first.",
    ),
}


def assumptions(result: PopulationResult) -> list[Assumption]:
    """Say what every regime result takes to be true."""
    days = round(result.adt_delay_years * DAYS_PER_YEAR)
    messages = {
        "regime": (
            f"Hormone therapy starts {days} days after the first PSA test that is both rising and "
            "above the threshold, and then continues."
        ),
        "no_other_death": (
            "The figures for groups of men assume that death from another cause is not first."
        ),
        "no_unmeasured_confounding": (
            "The comparison is not from a trial. It assumes that the men's doctors chose when to "
            "treat from PSA, stage and grade, and not from other signs of the cancer."
        ),
        "not_survival": (
            "Delaying recurrence is not the same as living longer, and the figures leave out the "
            "side effects of hormone therapy."
        ),
    }
    return [Assumption(code=code, message=message) for code, message in messages.items()]


def for_population(model: ServedModel, results: RegimeResults) -> PopulationRegimes:
    """Give the stored result for all men."""
    return PopulationRegimes(
        **dict(results.population) | _shown(model, results.population),
        assumptions=assumptions(results.population),
        warnings=[*model.cautions, *_unsupported(results.population.never.supported)],
        model=model.label,
    )


def for_man(model: ServedModel, results: RegimeResults, request: RegimeRequest) -> ManRegimes:
    """Give both views for one man, or raise `RefusalError` wherever a prediction would."""
    line, assessment = admit(model, request)
    population, mark = results.population, _landmark(results, line.man)
    asked = "horizon_years" in request.model_fields_set
    usual = round(max(population.horizon_years - line.man.as_of, FEWEST_YEARS_AHEAD), DECIMALS)
    wanted = request.horizon_years if asked else usual
    horizon, thresholds = min(wanted, len(mark.years_lost)), population.thresholds

    rows, like_him = landmark_rows(mark, thresholds, horizon), _men_like_him(mark, line.man)
    wanings = sorted({*WANINGS, request.adt_waning_per_year})
    dying, about_age = death.hazard_of(model, request.age, line.man.as_of)
    futures = project(
        assessment.posterior,
        thresholds,
        horizon=horizon,
        delay=population.adt_delay_years,
        wanings=wanings,
        seed=request.seed,
        death=dying,
    )
    notes = about_age + _unsupported(rows[-1].supported)
    if like_him.widened:
        message = (
            f"Too few men were just like this one, so the comparison uses {like_him.description}."
        )
        notes.append(Caution(code="group_widened", severity="info", message=message))
    if horizon < wanted:
        message = f"The data reach only {horizon:g} years ahead, so the figures stop there."
        notes.append(Caution(code="horizon_shortened", severity="info", message=message))
    return ManRegimes(
        **_shown(model, mark.verdicts[max(round(horizon), 1) - 1]),
        id=request.id,
        as_of=line.as_of,
        horizon_years=horizon,
        regimes=rows[:-1],
        never=rows[-1],
        men_like_him=like_him,
        own_projection=_own(futures, thresholds, wanings, request, line.as_of, horizon),
        assumptions=[
            *assumptions(population),
            _OWN_TESTS,
            _OWN_DEATH[dying is not None],
            *eligibility.unanswered(request),
        ],
        warnings=[
            *model.cautions,
            *assessment.cautions,
            *eligibility.cautions(request),
            *line.cautions,
            *notes,
        ],
        model=model.label,
    )


def _shown(model: ServedModel, verdict: Verdict) -> dict[str, Any]:
    """Give a verdict's fields, or blanks from a model fitted to simulated data."""
    shown = verdict if model.header.training_data == "clinical" else NO_VERDICT
    return {name: getattr(shown, name) for name in Verdict.model_fields}


def _unsupported(never_supported: bool) -> list[Caution]:
    message = "Too few men stayed untreated to support a comparison with never treating."
    caution = Caution(code="never_unsupported", severity="warning", message=message)
    return [] if never_supported else [caution]


def _landmark(results: RegimeResults, man: Man) -> Landmark:
    group = RISK_GROUPS[int(risk_level(man.baseline))]
    marks = (mark for mark in results.landmarks if mark.risk_group == group)
    return min(marks, key=lambda mark: abs(mark.years - man.as_of))


def _men_like_him(mark: Landmark, man: Man) -> MenLikeHim:
    risk = "any" if mark.group == "all" else mark.group.replace("_", " ")
    when = f"{mark.years} {'year' if mark.years == 1 else 'years'} after"
    return MenLikeHim(
        description=(
            f"men at {risk} risk before treatment, with no recurrence and no hormone therapy "
            f"{when if mark.years else 'at the end of'} radiotherapy"
        ).replace("any risk", "any level of risk"),
        his_risk_group=mark.risk_group,
        group=mark.group,
        years_since_radiotherapy=mark.years,
        patients=mark.patients,
        widened=mark.group != mark.risk_group or abs(mark.years - man.as_of) > 0.5,
    )


def _own(
    futures: Futures,
    thresholds: list[float],
    wanings: list[float],
    request: RegimeRequest,
    as_of: datetime.date,
    horizon: float,
) -> OwnProjection:
    chosen = wanings.index(request.adt_waning_per_year)
    free = futures.free_years[chosen]
    rmst, gain = _intervals(free), _intervals(free - free[-1])
    means = futures.free_years.mean(axis=2, dtype=float)
    tables = np.array([means, means - means[:, -1:], futures.adt_years.mean(axis=2, dtype=float)])
    mean_rmst, mean_gain, on_adt = tables[..., :-1].round(DECIMALS).tolist()
    crossings = []
    for years, (lower, median, upper) in zip(
        futures.crossing, _quantiles(futures.crossing), strict=True
    ):
        first, middle, last = (
            years_after(as_of, t) if t < horizon else None for t in (lower, median, upper)
        )
        chance = round(float((years < horizon).mean()), 3)
        crossings.append(Crossing(probability=chance, median=middle, lower=first, upper=last))
    return OwnProjection(
        adt_waning_per_year=request.adt_waning_per_year,
        regimes=[
            OwnRegime(
                threshold=threshold,
                already_passed=bool(futures.passed[index]),
                rmst=rmst[index],
                gain=gain[index],
                years_on_adt=on_adt[chosen][index],
                crossing=crossings[index],
            )
            for index, threshold in enumerate(thresholds)
        ],
        never_rmst=rmst[-1],
        by_waning=[
            Waning(
                adt_waning_per_year=w, rmst=mean_rmst[i], gain=mean_gain[i], years_on_adt=on_adt[i]
            )
            for i, w in enumerate(wanings)
        ],
    )


def _quantiles(values: Floats) -> list[list[float]]:
    """Give each row's lower bound, median and upper bound."""
    places = (np.array([0.025, 0.5, 0.975]) * values.shape[1]).astype(int)
    return list(np.sort(values, axis=1)[:, places].tolist())


def _intervals(values: Floats) -> list[Interval]:
    means = values.mean(axis=1, dtype=float).tolist()
    return [
        interval(m, low, high) for m, (low, _, high) in zip(means, _quantiles(values), strict=True)
    ]
