"""`psacast regimes`."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from app.cli.check import account
from app.cli.cohort_input import DropIncomplete, checked_cohort
from app.cli.options import AsJson, CohortPath, DateOrderChoice, Force, PopulationChoice, Seed
from app.cli.output import check_destination, print_json, print_table, say, write_whole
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
        float | None, typer.Option(help="In years. Default: 10, or as far as follow-up reaches.")
    ] = None,
    grace_months: Annotated[
        float, typer.Option(help="How soon after its test ADT must start to count as prompted.")
    ] = 3,
    estimator: Annotated[
        Literal["augmented", "forest", "logistic", "none"],
        typer.Option(help="The default, or weighted Nelson-Aalen with this treatment model."),
    ] = "augmented",
    bootstrap: Annotated[
        int | None, typer.Option(min=20, max=10_000, help="Take errors from this many refits.")
    ] = None,
    report: Annotated[
        Path, typer.Option("--report", "--out", help="The HTML report to write.")
    ] = Path("regimes-report.html"),
    attach: Annotated[
        Path | None, typer.Option(metavar="MODEL", help="Add the results to this model file.")
    ] = None,
    drop_incomplete: DropIncomplete = False,
    population: PopulationChoice = None,
    date_order: DateOrderChoice = None,
    seed: Seed = 0,
    force: Force = False,
    as_json: AsJson = False,
) -> None:
    """Estimate the recurrence-free years under each PSA threshold for starting salvage ADT."""
    from app.prediction.regimes import assumptions
    from app.reading.model import read_model
    from app.reports import regimes as reporting
    from models.joint import file
    from models.regimes.estimate import Analysis
    from models.regimes.plan import Plan

    plan = Plan(grace_months=grace_months, estimator=estimator, seed=seed)
    if thresholds is not None:
        plan = replace(plan, thresholds=_thresholds(thresholds))
    if horizon is not None:
        plan = replace(plan, horizon_years=horizon)
    read = checked_cohort(cohort, population, date_order, drop_incomplete)
    men = read.cohort.where(read.cohort.patients.complete)
    check_destination(report, overwrite=force or report.suffix == ".html", inputs=[cohort, attach])
    if model := attach and read_model(attach):
        if estimator != "augmented":
            raise InputError("Only the augmented estimator's results can go in a model file.")
        _check_attachment(model, men, force=force)
    say(f"Comparing {len(plan.thresholds)} thresholds in {len(men)} men")

    analysis = Analysis(men, plan, shorten=horizon is None)
    result = analysis.population(bootstrap or 0)
    write_whole(report, reporting.report(result))
    facts = {"report": str(report), "dropped_incomplete": len(read.cohort) - len(men)}
    if attach and model:
        model = replace(model, regimes=analysis.results(result))
        write_whole(attach, file.to_bytes(model))
        facts["model_id"] = model.id
        say(f"Added the results to {attach}, which is now model {model.id}")
    if as_json:
        said = {"assumptions": [item.model_dump() for item in assumptions(result)]}
        print_json(result.model_dump(mode="json") | said | account(read) | facts)
        return
    if result.marked_simulated:
        print("Simulated data: these results are not from real patients.")
    print(f"Years free of clinical recurrence in the {result.horizon_years:g} after radiotherapy")
    print_table(reporting.HEADERS, reporting.rows(result))
    print(*reporting.findings(result), *(item.message for item in assumptions(result)), sep="\n")
    print(f"Wrote the report to {report}")


def _thresholds(text: str) -> tuple[float, ...]:
    from app.reading.values import MAX_PSA

    try:
        values = [float(part) for part in text.split(",")]
    except ValueError:
        raise InputError("--thresholds takes numbers and commas, such as 3,5.5,10.") from None
    if not all(0 < value <= MAX_PSA for value in values):
        raise InputError(f"Each threshold is a PSA in ng/mL, above 0 and at most {MAX_PSA:g}.")
    return tuple(sorted(set(values)))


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
