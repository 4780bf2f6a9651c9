"""`psacast salvage-effect`."""

from pathlib import Path
from typing import Annotated

import typer

from app.cli.cohort_input import DropIncomplete, complete_cohort
from app.cli.options import AsJson, CohortPath, DateOrderChoice, PopulationChoice, Seed
from app.cli.output import check_destination, print_json, print_table, write_whole


def salvage_effect(
    cohort: CohortPath,
    report: Annotated[Path | None, typer.Option(help="An HTML report to write.")] = None,
    drop_incomplete: DropIncomplete = False,
    population: PopulationChoice = None,
    date_order: DateOrderChoice = None,
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Estimate the hazard ratio of salvage ADT by three methods, beside the naive one."""
    from dataclasses import asdict

    from app.validation import salvage
    from models.cohort.summary import summarise
    from models.salvage import effect

    men = complete_cohort(cohort, population, date_order, drop_incomplete)
    if report:
        check_destination(report, overwrite=True, inputs=(cohort,))
    found, summary = effect.salvage_effect(men, seed), summarise(men)
    if report:
        from app.reports.salvage import salvage_report

        write_whole(report, salvage_report(found, summary))
    notes = salvage.notes(found)
    if as_json:
        facts = {"simulated": men.simulated, "summary": asdict(summary), "notes": notes}
        print_json(found.model_dump() | facts)
    else:
        print(salvage.headline(summary))
        print_table(*salvage.ratios(found))
        print(*notes, sep="\n")
