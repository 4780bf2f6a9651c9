"""`psacast recalibrate`."""

from typing import TYPE_CHECKING, Annotated

from app.cli.cohort_input import complete_cohort
from app.cli.files import check_outputs
from app.cli.new_model import deliver
from app.cli.options import (
    AsJson,
    CohortPath,
    DateOrderChoice,
    DropIncomplete,
    Force,
    ModelOut,
    ModelPath,
    PopulationChoice,
    Scheduler,
    Seed,
    TrainingData,
    name_option,
)
from app.cli.output import say

if TYPE_CHECKING:
    from app.prediction.served import ModelCard


def recalibrate(
    cohort: CohortPath,
    out: ModelOut,
    model: ModelPath = None,
    name: Annotated[str | None, name_option("Default: the old name, recalibrated.")] = None,
    training_data: TrainingData = "simulated",
    drop_incomplete: DropIncomplete = False,
    population: PopulationChoice = None,
    date_order: DateOrderChoice = None,
    scheduler: Scheduler = None,
    seed: Seed = 0,
    force: Force = False,
    as_json: AsJson = False,
) -> None:
    """Update a model's baseline hazard from a cohort that is too small for a refit."""
    from app.reading.model import read_model
    from app.validation.run import cohort_cautions
    from models.validation import recalibration

    old = read_model(model)
    name = name or f"{old.header.name[:100]}, recalibrated"
    men, facts = complete_cohort(cohort, population, date_order, drop_incomplete)
    check_outputs(out, inputs=[cohort], force=force)
    say(f"Recalibrating on {len(men)} men")
    new = recalibration.recalibrate(old, men, name=name, data=training_data, seed=seed)
    deliver(new, out, facts, as_json=as_json, describe=_describe, warnings=cohort_cautions(men))


def _describe(card: "ModelCard") -> None:
    from app.validation.tables import shown

    ratio = card.recalibration.hazard_ratio if card.recalibration else None
    print(f"The baseline hazard was multiplied by {shown(ratio, '.2f')}.")
    print("Any validation or regime results of the old model were dropped.")
