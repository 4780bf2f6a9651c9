"""What would change if a model took the active one's place."""

from collections.abc import Iterator

from pydantic import Field

from app.prediction.notices import Caution, RefusalError
from app.prediction.record import Prediction
from app.prediction.served import ModelCard, ServedModel
from app.registry.panel import PANEL
from models.joint.header import Range, Training
from models.record import Record

_OPTIONAL_INPUTS = {"dose_gy": "the dose of radiotherapy", "age": "his age"}
_OPTIONAL_RESULTS = {
    "has_regimes": "regimes (the comparison of thresholds for salvage ADT)",
    "mortality": "the chance of dying of something else first",
}


class PanelRow(Record):
    """An invented man's 3-year risk under each model; null where it gives none."""

    man: str
    active: float | None
    candidate: float | None


class Comparison(Record):
    """A model beside the one that is active for its population."""

    candidate: ModelCard
    active: ModelCard | None
    panel: list[PanelRow]
    changes: list[Caution] = Field(description="What callers would notice, apart from the risks.")


def compare(candidate: ServedModel, active: ServedModel | None) -> Comparison:
    """Try both on the panel, and list what the candidate needs or lacks."""
    panel = [
        PanelRow(
            man=str(man),
            active=_risk(man.ask(active)) if active else None,
            candidate=_risk(man.ask(candidate)),
        )
        for man in PANEL
    ]
    return Comparison(
        candidate=candidate.card,
        active=active.card if active else None,
        panel=panel,
        changes=[
            Caution(code=code, severity="warning", message=message)
            for code, message in _changes(candidate, active)
        ],
    )


def _risk(answer: Prediction | RefusalError) -> float | None:
    return answer.recurrence.probability if isinstance(answer, Prediction) else None


def _requires(model: ServedModel, field: str) -> bool:
    answer = PANEL[0].ask(model, **{field: None})
    errors = answer.errors if isinstance(answer, RefusalError) else []
    return any((error.code, error.field) == ("missing_field", field) for error in errors)


def _changes(candidate: ServedModel, active: ServedModel | None) -> Iterator[tuple[str, str]]:
    for field, words in _OPTIONAL_INPUTS.items():
        if _requires(candidate, field) and not (active and _requires(active, field)):
            yield "new_input", f"It newly requires {words} ({field}), and refuses men without it."
    for part, words in _OPTIONAL_RESULTS.items():
        if not getattr(candidate.card, part):
            had = ", which the active model has" if active and getattr(active.card, part) else ""
            yield "missing_result", f"It lacks {words}{had}."
    for doubt in candidate.doubts:
        yield doubt.code, f"Every result carries this warning: “{doubt.message}”"
    header = candidate.header
    if header.population == "radiotherapy_with_adt" and (
        header.specification.trajectory.kind != "spline"
    ):
        yield (
            "unsuited_trajectory",
            "Its PSA curve cannot rise to a plateau as hormones wear off, so it takes that for a "
            "lasting rise. Refit it with the spline trajectory, the default for these men.",
        )
    if active is None:
        return
    new, old = candidate.header, active.header
    if (old.training_data, new.training_data) == ("clinical", "simulated"):
        yield "simulated_model", "It was fitted to simulated data, unlike the active model."
    if candidate.label.id == active.label.id:
        for summary in old.validations:
            if summary not in new.validations:
                yield "lost_validation", f"Its card lacks the validation on {summary.cohort_name}."
    yield from _coverage(new.training, old.training)


def _coverage(new: Training, old: Training) -> Iterator[tuple[str, str]]:
    if lost := sorted(set(old.groups) - set(new.groups)):
        yield (
            "fewer_men",
            f"It refuses men with {' or '.join(lost)} cancer, of whom it saw too few.",
        )
    for (words, unit), (now, before) in {
        ("PSA before treatment", "ng/mL"): (new.baseline_psa, old.baseline_psa),
        ("PSA since", "ng/mL"): [Range(low=0, high=men.highest_psa) for men in (new, old)],
        ("dose", "Gy"): (new.eqd2_gy, old.eqd2_gy),
    }.items():
        if now and before and (now.low > before.low or now.high < before.high):
            yield (
                "narrower_range",
                f"Its range of {words} is {now.low:g} to {now.high:g} {unit}, not {before.low:g} "
                f"to {before.high:g}. Men outside it are warned, or refused if far outside.",
            )
    if new.followup_years < old.followup_years:
        years = f"{new.followup_years:g} years, not {old.followup_years:g}"
        yield "shorter_followup", f"Its men were followed for up to {years}."
