"""`psacast recalibrate`."""

from typing import Annotated

from app.cli.cohort_input import complete_cohort
from app.cli.files import check_outputs, write_whole
from app.cli.options import (
    AsJson,
    CohortPath,
    DataKind,
    DateOrderChoice,
    DropIncomplete,
    Force,
    ModelOut,
    ModelPath,
    PopulationChoice,
    Scheduler,
    Seed,
    name_option,
)
from app.cli.output import print_json, print_warnings, say


def recalibrate(
    cohort: CohortPath,
    out: ModelOut,
    model: ModelPath = None,
    name: Annotated[str | None, name_option("Default: the old name, recalibrated.")] = None,
    training_data: DataKind = "simulated",
    drop_incomplete: DropIncomplete = False,
    population: PopulationChoice = None,
    date_order: DateOrderChoice = None,
    scheduler: Scheduler = None,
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
    men = complete_cohort(cohort, population, date_order, drop_incomplete)
    check_outputs(out, inputs=[cohort], force=force)
    warnings = cohort_cautions(men)
    say(f"Recalibrating on {len(men)} men")
    new = recalibration.recalibrate(old, men, name=name, data=training_data, seed=seed)
    write_whole(out, to_bytes(new))

    card = ServedModel(new).card
    if as_json:
        facts = {"file": str(out), "warnings": [warning.model_dump() for warning in warnings]}
        print_json(card.model_dump(mode="json") | facts)
    else:
        print_warnings(warnings)
        ratio = card.recalibration.hazard_ratio if card.recalibration else None
        print(f"The baseline hazard was multiplied by {shown(ratio, '.2f')}.")
        print("Any validation or regime results of the old model were dropped.")
        print(card.validation)
        print(f"Wrote model {card.id} to {out}")
