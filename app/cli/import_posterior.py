"""`psacast import-posterior`."""

import warnings
from pathlib import Path
from typing import Annotated, Literal

import typer

from app.cli.cohort_account import account
from app.cli.cohort_input import checked_cohort
from app.cli.files import check_outputs
from app.cli.new_model import deliver
from app.cli.options import (
    AsJson,
    DateOrderChoice,
    Force,
    ModelName,
    ModelOut,
    PopulationChoice,
    TrainingData,
)
from models.errors import InputError


def import_posterior(
    posterior: Annotated[Path, typer.Argument(help="An ArviZ NetCDF file.")],
    cohort: Annotated[
        Path, typer.Option(help="The cohort that it was fitted to, which sets whom it is for.")
    ],
    out: ModelOut,
    level_link: Annotated[
        Literal["identity", "logistic"], typer.Option(help="How the PSA level entered the hazard.")
    ],
    error_df: Annotated[
        float, typer.Option(min=2, max=100, help="Degrees of freedom of the t errors.")
    ],
    name: ModelName = "Imported joint model",
    training_data: TrainingData = "simulated",
    population: PopulationChoice = None,
    date_order: DateOrderChoice = None,
    force: Force = False,
    as_json: AsJson = False,
) -> None:
    """Turn your own posterior draws into a model file, if they pass the checks of an upload."""
    from app.reading.posterior import read_posterior
    from app.registry.vetting import vet
    from models.death.fitting import with_mortality
    from models.joint import file
    from models.joint.draws import scalars

    check_outputs(out, inputs=[posterior, cohort], force=force)
    own = read_posterior(posterior, level_link, error_df)
    for parameter, values in scalars(own.specification, own.draws):
        if values.min() == values.max():
            raise InputError(
                f"{posterior}: {parameter} is the same in every draw, so its convergence cannot "
                "be judged. Give it a prior, however narrow, in place of a fixed value."
            )
    read = checked_cohort(cohort, population, date_order, allow_incomplete=True)

    with warnings.catch_warnings(action="ignore", category=FutureWarning):
        from models.joint.fit.imported import model_from
    model = model_from(
        own.specification,
        own.draws,
        read.cohort,
        chains=own.chains,
        divergences=own.divergences,
        name=name,
        training_data=training_data,
    )
    model = vet(file.to_bytes(with_mortality(model, read.cohort.patients)))
    deliver(model, out, account(read), as_json=as_json)
