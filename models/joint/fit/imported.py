"""A model from draws that were made elsewhere."""

from models.cohort.records import Cohort
from models.errors import InputError
from models.joint.draws import Draws
from models.joint.fit.diagnostics import diagnose
from models.joint.fit.fitting import stored_model, usable_men
from models.joint.header import TrainingData
from models.joint.model import JointModel
from models.joint.specification import Specification


def model_from(
    specification: Specification,
    draws: Draws,
    cohort: Cohort,
    *,
    chains: int,
    divergences: int,
    name: str,
    training_data: TrainingData,
) -> JointModel:
    """Diagnose draws that are stored chain after chain, and describe the men behind them."""
    _, training = usable_men(cohort, training_data)
    if "dose" in specification.covariates and training.eqd2_gy is None:
        raise InputError("The posterior has a dose effect, but the cohort has no doses.")
    estimates, diagnostics = diagnose(
        specification, draws, chains=chains, divergences=divergences, seed=0
    )
    return stored_model(
        draws,
        specification,
        name=name,
        training_data=training_data,
        population=cohort.population,
        training=training,
        diagnostics=diagnostics,
        parameters=estimates,
    )
