"""The regime responses, for the population and for one man."""

from typing import Any

from app.prediction import death, eligibility
from app.prediction.notices import Caution
from app.prediction.own_projection import own_projection
from app.prediction.predict import admit
from app.prediction.regime_assumptions import OWN_DEATH, OWN_TESTS, assumptions
from app.prediction.regime_record import (
    ManRegimes,
    MenLikeHim,
    PopulationRegimes,
    RegimeRequest,
)
from app.prediction.served import ServedModel
from models.cohort.records import Man
from models.regimes.groups import RISK_GROUPS, risk_level
from models.regimes.plan import FEWEST_YEARS_AHEAD
from models.regimes.projection import project
from models.regimes.results import NO_VERDICT, Landmark, RegimeResults, Verdict
from models.regimes.summary import DECIMALS, landmark_rows

WANINGS = (0.0, 0.2, 0.5)
"""None, the paper's, and a fast one: a hazard ratio of 0.24 is gone in 7 years, or in 3."""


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
        own_projection=own_projection(futures, thresholds, wanings, request, line.as_of, horizon),
        assumptions=[
            *assumptions(population),
            OWN_TESTS,
            OWN_DEATH[dying is not None],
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
