"""A model made ready to answer, and what it says about itself."""

from pydantic import Field

from app.prediction.notices import Caution
from app.prediction.record import ModelLabel
from models.joint.header import Header
from models.joint.model import JointModel
from models.joint.predict.population import Population

_NOT_FOR_CARE = "It is not validated for patient care: do not base a medical decision on it."
FITTED_TO_PSA_FAILURE = Caution(
    code="fitted_to_psa_failure",
    severity="warning",
    message=(
        "This model was fitted to men whose recurrences may have been PSA rises, not cancer found "
        "by a biopsy or scan. Its risks may be too high."
    ),
)


class ModelCard(Header):
    """A model's header, with its id and its standing in words."""

    id: str
    validation: str = Field(description="What is known of its accuracy, in words.")
    draws: int
    has_regimes: bool = Field(description="It can compare thresholds for salvage ADT.")


class ServedModel:
    """A model with everything that does not depend on the man worked out once."""

    def __init__(self, model: JointModel) -> None:
        header = model.header
        self.header = header
        self.regimes = model.regimes
        self.population = Population.of(header.specification, model.draws)
        self.label = ModelLabel(
            id=model.id,
            name=header.name,
            training_data=header.training_data,
            validation=_standing(header),
        )
        self.card = ModelCard(
            **dict(header),
            id=model.id,
            validation=self.label.validation,
            draws=len(model.draws),
            has_regimes=model.regimes is not None,
        )
        self.cautions = list[Caution]()
        if header.training_data == "simulated":
            self.cautions.append(
                Caution(code="simulated_model", severity="warning", message=self.label.validation)
            )
        cohorts = (header.training, header.recalibration)
        if any(cohort and cohort.recurrences_on_phoenix_dates for cohort in cohorts):
            self.cautions.append(FITTED_TO_PSA_FAILURE)
        if header.training.salvage_effect_from == "published":
            message = (
                "Too few men in this model's cohort had salvage hormone therapy to measure its "
                "effect, so the risk with hormone therapy rests on a published estimate."
            )
            self.cautions.append(
                Caution(code="salvage_effect_published", severity="info", message=message)
            )

    @property
    def doubts(self) -> list[Caution]:
        """Give the warnings on every result that its label does not already state."""
        return [c for c in self.cautions if c.severity == "warning" and c.code != "simulated_model"]


def _standing(header: Header) -> str:
    if header.training_data == "clinical":
        real = sum(validation.data == "clinical" for validation in header.validations)
        if real:
            record = (
                f"Its accuracy was measured in {real} other cohort{'s' * (real > 1)}: see its card."
            )
        elif header.validations:
            record = "It has been checked only on simulated data, which is no clinical validation."
        else:
            record = "No validation of it is on record."
        return f"This model was fitted to clinical data. {record}"
    if header.training.marked_simulated:
        alone = header.population == "radiotherapy_alone"
        source = "published estimates" if alone else "an invented scenario"
        return (
            f"This model was fitted to simulated data based on {source}, not to real patients. "
            f"{_NOT_FOR_CARE}"
        )
    return (
        "This model's data were not declared to be from real patients, so it counts as fitted to "
        f"simulated data. {_NOT_FOR_CARE}"
    )
