"""A model from draws that were made elsewhere."""

import numpy as np

from models.cohort.covariates import CODING
from models.cohort.records import Cohort
from models.errors import InputError
from models.joint.draws import Draws
from models.joint.fit.diagnostics import diagnose
from models.joint.fit.fitting import STORED_DRAWS, obstacles
from models.joint.fit.training import describe
from models.joint.header import Header, TrainingData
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
    if cohort.simulated and training_data == "clinical":
        raise InputError("This cohort is marked as simulated, so its model cannot be clinical.")
    if reasons := obstacles(cohort):
        raise InputError(" ".join(reasons))
    complete = cohort.patients.complete
    training = describe(cohort.where(complete), dropped_incomplete=int((~complete).sum()))
    if "dose" in specification.covariates and training.eqd2_gy is None:
        raise InputError("The posterior has a dose effect, but the cohort has no doses.")
    estimates, diagnostics = diagnose(
        specification, draws, chains=chains, divergences=divergences, seed=0
    )
    header = Header(
        name=name,
        training_data=training_data,
        population=cohort.population,
        specification=specification,
        covariate_coding={covariate: CODING[covariate] for covariate in specification.covariates},
        training=training,
        diagnostics=diagnostics,
        parameters=estimates,
    )
    kept = np.linspace(0, len(draws), min(STORED_DRAWS, len(draws)), endpoint=False).astype(int)
    return JointModel(header, draws.take(kept))
