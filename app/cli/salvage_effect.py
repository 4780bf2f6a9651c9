"""`psacast salvage-effect`."""

from app.cli.cohort_input import complete_cohort
from app.cli.files import check_outputs, report_path, write_and_say
from app.cli.options import (
    AsJson,
    CohortPath,
    DateOrderChoice,
    DropIncomplete,
    Force,
    PopulationChoice,
    ReportPath,
    Seed,
)
from app.cli.output import print_if_simulated, print_json, print_notes, print_table


def salvage_effect(
    cohort: CohortPath,
    report: ReportPath = None,
    drop_incomplete: DropIncomplete = False,
    population: PopulationChoice = None,
    date_order: DateOrderChoice = None,
    seed: Seed = 0,
    force: Force = False,
    as_json: AsJson = False,
) -> None:
    """Estimate the hazard ratio of salvage ADT by three methods, beside the naive one."""
    from app.validation import salvage
    from models.cohort.summary import summarise
    from models.salvage import effect

    men, facts = complete_cohort(cohort, population, date_order, drop_incomplete)
    report = report_path(report, "salvage-effect", as_json)
    check_outputs(report=report, inputs=[cohort], force=force)
    found, summary = effect.salvage_effect(men, seed), summarise(men)
    if report:
        from app.reports.salvage import salvage_report

        write_and_say(report, salvage_report(found, summary))
    notes = [*salvage.doubts(found, summary), salvage.ESTIMANDS]
    if as_json:
        facts |= {"simulated": men.simulated, "notes": facts["notes"] + notes}
        print_json(found.model_dump() | facts)
    else:
        print_if_simulated(men.simulated)
        print(salvage.headline(summary))
        print_table(*salvage.ratios(found))
        print_notes(notes)
