"""The models that may answer one request."""

from dataclasses import dataclass

from app.prediction.eligibility import population_of
from app.prediction.request import PredictionRequest
from app.prediction.served import ServedModel
from models.cohort.records import Population


@dataclass(frozen=True)
class Catalogue:
    """At least one model, and at most one for each population."""

    models: tuple[ServedModel, ...]

    def of(self, population: Population) -> ServedModel | None:
        """Give the model for a population, if there is one."""
        return next((m for m in self.models if m.header.population == population), None)

    @property
    def default(self) -> ServedModel:
        """Give the model to describe before anything is known of the man."""
        return self.of("radiotherapy_alone") or self.models[0]

    @property
    def ids(self) -> str:
        """Name the models, for a header or a log."""
        return ", ".join(model.label.id for model in self.models)

    def for_man(self, request: PredictionRequest) -> ServedModel:
        """Give the model for his population, or else one that will refuse him with the reason."""
        return self.of(population_of(request)) or self.default
