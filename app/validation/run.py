"""One validation, from two cohorts and a model to its record."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import get_args

import numpy as np

from app.prediction.assess import RISING_BEYOND_MODEL
from app.prediction.cohort import Scorer
from app.prediction.notices import Caution
from app.prediction.record import ModelLabel
from app.prediction.served import ServedModel
from models.cohort.records import Cohort
from models.errors import InputError
from models.joint.header import SMALLEST_GROUP, TrainingData, publishable
from models.joint.model import JointModel
from models.record import Record
from models.validation import phoenix
from models.validation.landmark import Predictions, measure
from models.validation.outcomes import FollowUp, Handling
from models.validation.results import Landmark
from models.validation.rivals import rival_risks
from models.validation.scoring import Resampler
from models.validation.summary import LandmarkSummary, ValidationSummary

SAME_COHORT = "training_cohort"
UNMATCHED = "treated_men_unmatched"
PHOENIX_DATES = "recurrences_on_phoenix_dates"


@dataclass(frozen=True)
class Plan:
    """What to measure."""

    landmarks: Sequence[float] = (3,)
    horizon: float = 3
    salvage_adt: Handling = "weight"
    data: TrainingData = "simulated"
    samples: int = 200
    seed: int = 0


class Validation(Record):
    """A model's accuracy in one cohort."""

    model: ModelLabel
    data: TrainingData
    patients: int
    horizon_years: float
    salvage_adt: Handling
    bootstrap_samples: int
    warnings: list[Caution]
    landmarks: list[Landmark]


def validate(
    model: ServedModel,
    cohort: Cohort,
    train: Cohort | None,
    plan: Plan,
    say: Callable[[str], None] = lambda _: None,
) -> Validation:
    """Score a model on a cohort of complete men, beside rivals fitted on `train` if it is given."""
    covariates = model.header.specification.covariates
    cohort.check_counts_as(plan.data)
    if "dose" in covariates and any(c and c.patients.eqd2_gy is None for c in (cohort, train)):
        raise InputError("This model has a dose effect, so each cohort needs the column dose_gy.")
    for landmark in plan.landmarks:
        if not cohort.at_risk(landmark).any():
            raise InputError(
                f"Nobody is at risk at year {landmark:g}: no man is still followed, untreated and "
                "recurrence-free then."
            )
    ways = dict.fromkeys((plan.salvage_adt, *get_args(Handling)))
    followed = {way: FollowUp(cohort, way, plan.seed) for way in ways}
    taught = train and FollowUp(train, plan.salvage_adt, plan.seed)
    scorer, resampler, landmarks = (
        Scorer(model, plan.horizon, plan.seed),
        Resampler(plan.samples, plan.seed),
        [],
    )
    for landmark in plan.landmarks:
        say(f"Scoring {cohort.at_risk(landmark).sum()} men at year {landmark:g}")
        rivals = rival_risks(taught, cohort, covariates, landmark, plan.horizon) if taught else {}
        landmarks.append(
            measure(predictions(scorer, cohort, landmark), rivals, followed, resampler)
        )
    return Validation(
        model=model.label,
        data=plan.data,
        patients=len(cohort),
        horizon_years=plan.horizon,
        salvage_adt=plan.salvage_adt,
        bootstrap_samples=plan.samples,
        warnings=[*model.cautions, *_cautions(model, cohort, plan.data), *_unmatched(landmarks)],
        landmarks=landmarks,
    )


def predictions(scorer: Scorer, cohort: Cohort, landmark: float) -> Predictions:
    """Score the men at risk at a landmark."""
    risks = scorer.risks(cohort, landmark, validating=True)
    return Predictions(
        landmark=landmark,
        horizon=scorer.horizon_years,
        men=np.flatnonzero(cohort.at_risk(landmark)),
        status=np.array([man.status for man in risks]),
        risk=np.array([man.risk[0] if man.risk else np.nan for man in risks]),
        risk_by_time=np.array([man.by_time for man in risks]),
        later_tests=np.array([man.later_tests for man in risks], dtype=float),
        later_tests_in_band=np.array([man.later_tests_in_band for man in risks], dtype=float),
    )


def attached(model: JointModel, validation: Validation, cohort_name: str) -> JointModel:
    """Put a validation on a model's card, in place of any of the same name. The latest 50 stay."""
    others = [v for v in model.header.validations if v.cohort_name != cohort_name][-49:]
    validations = (*others, _summary(validation, cohort_name))
    return replace(model, header=model.header.model_copy(update={"validations": validations}))


def _summary(validation: Validation, cohort_name: str) -> ValidationSummary:
    """Give what a model file may carry of a validation."""
    codes = {warning.code for warning in validation.warnings}
    if SAME_COHORT in codes:
        raise InputError(
            "This is the model's own training cohort, so it is no validation to attach."
        )
    if UNMATCHED in codes:
        raise InputError("The weights for salvage ADT failed in this cohort; choose another way.")
    if any(landmark.events < SMALLEST_GROUP for landmark in validation.landmarks):
        raise InputError(f"A summary needs at least {SMALLEST_GROUP} recurrences at each landmark.")
    return ValidationSummary(
        cohort_name=cohort_name,
        data=validation.data,
        horizon_years=validation.horizon_years,
        salvage_adt=validation.salvage_adt,
        recurrences_on_phoenix_dates=PHOENIX_DATES in codes,
        landmarks=tuple(
            LandmarkSummary(
                **dict(found.models["joint"]),
                landmark_years=found.landmark_years,
                patients=found.patients,
                events=found.events,
                withheld=publishable(
                    sum(
                        g.patients for g in found.without_risk if g.name == RISING_BEYOND_MODEL.code
                    )
                ),
            )
            for found in validation.landmarks
        ),
    )


def cohort_cautions(cohort: Cohort) -> list[Caution]:
    """Warn when a cohort's recurrences look like PSA failures."""
    if not phoenix.suspect(cohort):
        return []
    on_phoenix = phoenix.recurrences_on_phoenix_dates(cohort)
    recurred = cohort.patients.recurred.sum()
    message = (
        f"{on_phoenix} of the {recurred} recurrences fall within a week after the PSA that met the "
        "Phoenix definition. The cohort may record PSA failure as recurrence. The model predicts "
        "clinical recurrence (a positive biopsy or a metastasis), which is rarer and comes later."
    )
    return [Caution(code=PHOENIX_DATES, severity="warning", message=message)]


def _unmatched(landmarks: list[Landmark]) -> list[Caution]:
    if not any(found.treated_men_unmatched for found in landmarks):
        return []
    message = (
        "Nearly every man of some kinds got salvage ADT, so nobody can stand in for them. "
        "The observed risks are too low, and make the model seem to overstate risk."
    )
    return [Caution(code=UNMATCHED, severity="warning", message=message)]


def _cautions(model: ServedModel, cohort: Cohort, data: TrainingData) -> list[Caution]:
    found, training = cohort_cautions(cohort), model.header.training
    if data == "simulated":
        why = (
            "is simulated"
            if cohort.simulated
            else "was not declared clinical, so counts as simulated"
        )
        message = f"The cohort {why}. These figures are no clinical validation."
        found.insert(0, Caution(code="simulated_cohort", severity="warning", message=message))
    counts = (len(cohort), len(cohort.tests), cohort.patients.recurred.sum())
    moved = model.header.recalibration
    if counts == (training.patients, training.psa_tests, training.recurrences) or (
        moved and counts[::2] == (moved.patients, moved.recurrences)
    ):
        message = "This looks like the cohort that the model was fitted to, which flatters it."
        found.append(Caution(code=SAME_COHORT, severity="warning", message=message))
    return found
