"""`psacast import-posterior`."""

import warnings
from pathlib import Path
from typing import Annotated, Literal

import typer

from app.cli.cohort_account import say_set_aside
from app.cli.files import check_outputs, write_whole
from app.cli.options import (
    AsJson,
    DataKind,
    DateOrderChoice,
    Force,
    ModelName,
    ModelOut,
    PopulationChoice,
)
from app.cli.output import print_json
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
    training_data: DataKind = "simulated",
    population: PopulationChoice = None,
    date_order: DateOrderChoice = None,
    force: Force = False,
    as_json: AsJson = False,
) -> None:
    """Turn your own posterior draws into a model file, if they pass the checks of an upload."""
    from app.prediction.served import ServedModel
    from app.reading.cohort import read_cohort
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
    read = read_cohort(cohort, population=population, date_order=date_order)
    say_set_aside(read)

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
    content = file.to_bytes(with_mortality(model, read.cohort.patients))
    card = ServedModel(vet(content)).card
    write_whole(out, content)
    if as_json:
        print_json(card.model_dump(mode="json") | {"file": str(out)})
    else:
        print(f"{card.validation}\nWrote model {card.id} to {out}")
