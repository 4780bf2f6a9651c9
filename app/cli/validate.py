"""`psacast validate`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from app.cli.cohort_input import complete_cohort
from app.cli.files import check_outputs, report_path, write_and_say, write_whole
from app.cli.lists import numbers
from app.cli.options import (
    LATEST_LANDMARK,
    AsJson,
    Attach,
    CohortPath,
    DateOrderChoice,
    DropIncomplete,
    Force,
    ModelPath,
    PopulationChoice,
    ReportPath,
    Scheduler,
    Seed,
    ValidationData,
    horizon_option,
    name_option,
)
from app.cli.output import print_json, print_table, print_warnings, say
from app.prediction.horizon import DEFAULT_HORIZON
from models.errors import InputError

if TYPE_CHECKING:
    from app.validation.run import Validation

_MOST_LANDMARKS = 20


def validate(
    cohort: CohortPath,
    model: ModelPath = None,
    train: Annotated[
        Path | None, typer.Option(help="A cohort on which to fit the two Cox rivals.")
    ] = None,
    landmark: Annotated[
        list[str] | None,
        typer.Option(
            "--landmark",
            "--at",
            metavar="YEARS",
            help="Years since radiotherapy to predict from, such as 3 or 2,3,5. Default: 3.",
        ),
    ] = None,
    horizon: Annotated[float, horizon_option("Years ahead.")] = DEFAULT_HORIZON,
    salvage_adt: Annotated[
        Literal["weight", "censor", "event", "ignore"],
        typer.Option(help="How to treat salvage ADT that starts after the landmark."),
    ] = "weight",
    data: ValidationData = "simulated",
    bootstrap: Annotated[
        int, typer.Option(min=50, max=10_000, help="Samples for intervals.")
    ] = 200,
    report: ReportPath = None,
    endpoints: Annotated[
        Path | None, typer.Option(help="A CSV file for when each man's risk passed --threshold.")
    ] = None,
    threshold: Annotated[
        float, typer.Option(min=0.001, max=0.999, help="The risk that --endpoints looks for.")
    ] = 0.1,
    attach: Attach = None,
    cohort_name: Annotated[
        str, name_option("What the card calls the cohort.")
    ] = "Validation cohort",
    drop_incomplete: DropIncomplete = False,
    population: PopulationChoice = None,
    date_order: DateOrderChoice = None,
    scheduler: Scheduler = None,
    seed: Seed = 0,
    force: Force = False,
    as_json: AsJson = False,
) -> None:
    """Score a model on another cohort, using only what was known at each landmark."""
    from app.cli.endpoint_file import endpoints_csv
    from app.prediction.cohort import Scorer
    from app.prediction.served import ServedModel
    from app.reading.model import read_model
    from app.validation import run
    from models.joint.file import to_bytes

    given = ",".join(landmark or ["3"])
    years = numbers("--landmark", given, float, 0, LATEST_LANDMARK, most=_MOST_LANDMARKS)
    plan = run.Plan(years, horizon, salvage_adt, data, bootstrap, seed)
    if attach and model and attach.resolve() != model.resolve():
        raise InputError("--attach names the model to score and add to; leave out --model.")
    joint = read_model(attach or model)
    served, reading = ServedModel(joint), (population, date_order, drop_incomplete)
    men, facts = complete_cohort(cohort, *reading)
    taught = complete_cohort(train, *reading)[0] if train else None
    report = report_path(report, "validate", as_json)
    inputs = (cohort, train, model, attach)
    check_outputs(report=report, table=endpoints, inputs=inputs, force=force)
    if attach:
        check_outputs(attach, force=True)
        if not force and any(v.cohort_name == cohort_name for v in joint.header.validations):
            raise InputError(
                f"The model already has a validation named '{cohort_name}'; give another "
                "--cohort-name, or --force to replace it."
            )

    validation = run.validate(served, men, taught, plan, say)
    if report:
        from app.reports.validation import validation_report

        write_and_say(report, validation_report(validation))
    if endpoints:
        say(f"Scoring {len(men)} men at each of their tests")
        write_and_say(endpoints, endpoints_csv(Scorer(served, horizon, seed), men, threshold))
    if attach:
        write_whole(attach, to_bytes(run.attached(joint, validation, cohort_name)))
        say(f"Added the results to {attach}, which is still model {joint.id}")
    if as_json:
        document = validation.model_dump(mode="json")
        first = document["landmarks"][0]
        first = {key: first[key] for key in ("landmark_years", "models", "differences")}
        print_json(first | document | facts)
    else:
        _print(validation)


def _print(validation: "Validation") -> None:
    from app.validation import tables

    print_warnings(validation.warnings)
    for found in validation.landmarks:
        print(f"\n{tables.headline(validation, found)}")
        print_table(*tables.models(found))
        if found.differences:
            print_table(*tables.differences(found))
        print_table(*tables.groups("Predicted risk", found.risk_groups))
        if found.without_risk:
            print_table(*tables.groups("No risk, because", found.without_risk))
    print(f"Model: {validation.model.name} ({validation.model.id}). {tables.ASSUMES}")
