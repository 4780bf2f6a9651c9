"""`psacast recalibrate`."""

from pathlib import Path
from typing import Annotated

import typer

from app.cli.cohort_input import DataKind, DropIncomplete, complete_cohort
from app.cli.options import (
    AsJson,
    CohortPath,
    DateOrderChoice,
    Force,
    ModelPath,
    PopulationChoice,
    Seed,
)
from app.cli.output import check_destination, print_json, say, write_whole
from models.errors import InputError


def recalibrate(
    cohort: CohortPath,
    out: Annotated[Path, typer.Option(help="The model file to write.")],
    model: ModelPath = None,
    name: Annotated[str | None, typer.Option(help="Shown with every result.")] = None,
    training_data: DataKind = "simulated",
    drop_incomplete: DropIncomplete = False,
    population: PopulationChoice = None,
    date_order: DateOrderChoice = None,
    seed: Seed = 0,
    force: Force = False,
    as_json: AsJson = False,
) -> None:
    """Update a model's baseline hazard from a cohort that is too small for a refit."""
    from app.prediction.served import ServedModel
    from app.reading.model import read_model
    from app.validation.run import cohort_cautions
    from app.validation.tables import shown
    from models.joint.file import to_bytes
    from models.validation import recalibration

    old = read_model(model)
    name = name or f"{old.header.name[:100]}, recalibrated"
    if len(name) > 120:
        raise InputError("--name must have at most 120 characters.")
    men = complete_cohort(cohort, population, date_order, drop_incomplete)
    check_destination(out, overwrite=force, inputs=(cohort,))
    warnings = cohort_cautions(men)
    for warning in warnings:
        say(f"Warning: {warning.message}")
    say(f"Recalibrating on {len(men)} men")
    new = recalibration.recalibrate(old, men, name=name, data=training_data, seed=seed)
    write_whole(out, to_bytes(new))

    card = ServedModel(new).card
    if as_json:
        facts = {"file": str(out), "warnings": [warning.model_dump() for warning in warnings]}
        print_json(card.model_dump(mode="json") | facts)
    else:
        ratio = card.recalibration.hazard_ratio if card.recalibration else None
        print(f"The baseline hazard was multiplied by {shown(ratio, '.2f')}.")
        print("Any validation or regime results of the old model were dropped.")
        print(card.validation)
        print(f"Wrote model {card.id} to {out}")
