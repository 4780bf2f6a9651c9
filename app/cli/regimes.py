"""`psacast regimes`."""

from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from app.cli.cohort_input import complete_cohort
from app.cli.files import check_outputs, report_path, write_and_say, write_whole
from app.cli.lists import numbers
from app.cli.options import (
    AsJson,
    Attach,
    CohortPath,
    DateOrderChoice,
    DropIncomplete,
    Force,
    PopulationChoice,
    ReportPath,
    Scheduler,
    Seed,
    horizon_option,
)
from app.cli.output import print_if_simulated, print_json, print_table, say
from models.errors import InputError

if TYPE_CHECKING:
    from models.cohort.records import Cohort
    from models.joint.model import JointModel


def regimes(
    cohort: CohortPath,
    thresholds: Annotated[
        str | None, typer.Option(help="In ng/mL, such as 3,5,10. Default: 25 from 3 to 30.")
    ] = None,
    horizon: Annotated[
        float | None, horizon_option("Default: 10, or as far as follow-up reaches.", shortest=1)
    ] = None,
    grace_months: Annotated[
        float,
        typer.Option(
            min=0, max=12, help="How soon after its test ADT must start to count as prompted."
        ),
    ] = 3,
    estimator: Annotated[
        Literal["augmented", "forest", "logistic", "none"],
        typer.Option(help="The default, or weighted Nelson-Aalen with this treatment model."),
    ] = "augmented",
    bootstrap: Annotated[
        int | None, typer.Option(min=20, max=10_000, help="Take errors from this many refits.")
    ] = None,
    report: ReportPath = None,
    attach: Attach = None,
    drop_incomplete: DropIncomplete = False,
    population: PopulationChoice = None,
    date_order: DateOrderChoice = None,
    scheduler: Scheduler = None,
    seed: Seed = 0,
    force: Force = False,
    as_json: AsJson = False,
) -> None:
    """Estimate the recurrence-free years under each PSA threshold for starting salvage ADT."""
    from app.prediction.regime_assumptions import assumptions
    from app.reading.model import read_model
    from app.reading.values import MAX_PSA
    from app.reports import regimes as reporting
    from models.joint import file
    from models.regimes.estimate import Analysis
    from models.regimes.plan import Plan

    plan = Plan(grace_months=grace_months, estimator=estimator, seed=seed)
    if thresholds is not None:
        levels = numbers("--thresholds", thresholds, float, 0.001, MAX_PSA)
        plan = replace(plan, thresholds=tuple(sorted(levels)))
    if horizon is not None:
        plan = replace(plan, horizon_years=horizon)
    men, facts = complete_cohort(cohort, population, date_order, drop_incomplete)
    report = report_path(report, "regimes", as_json)
    check_outputs(report=report, inputs=[cohort, attach], force=force)
    model = read_model(attach) if attach else None
    if attach and model:
        if estimator != "augmented":
            raise InputError("Only the augmented estimator's results can go in a model file.")
        _check_attachment(model, men, force=force)
        check_outputs(attach, force=True)
    say(f"Comparing {len(plan.thresholds)} thresholds in {len(men)} men")

    analysis = Analysis(men, plan, shorten=horizon is None)
    result = analysis.population(bootstrap or 0)
    if report:
        write_and_say(report, reporting.report(result))
    if attach and model:
        model = replace(model, regimes=analysis.results(result))
        write_whole(attach, file.to_bytes(model))
        facts["model_id"] = model.id
        say(f"Added the results to {attach}, which is now model {model.id}")
    if as_json:
        said = {"assumptions": [item.model_dump() for item in assumptions(result)]}
        print_json(result.model_dump(mode="json") | said | facts | {"simulated": men.simulated})
        return
    print_if_simulated(result.marked_simulated)
    print(f"Years free of clinical recurrence in the {result.horizon_years:g} after radiotherapy")
    print_table(reporting.HEADERS, reporting.rows(result))
    print(*reporting.findings(result), *(item.message for item in assumptions(result)), sep="\n")


def _check_attachment(model: "JointModel", cohort: "Cohort", *, force: bool) -> None:
    header = model.header
    if cohort.simulated and header.training_data == "clinical":
        raise InputError("A cohort marked as simulated cannot add results to a clinical model.")
    if cohort.population != header.population:
        raise InputError(f"The model is for {header.population}, not {cohort.population}.")
    if model.regimes and not force:
        raise InputError("The model already has regime results; give --force to replace them.")
    if header.training.patients != len(cohort) and not force:
        raise InputError(
            f"The model was fitted to {header.training.patients} men, and this cohort has "
            f"{len(cohort)}. The results would take the model's label of {header.training_data} "
            "data; if that is right for this cohort too, give --force."
        )
