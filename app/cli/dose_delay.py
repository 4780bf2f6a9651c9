"""`psacast dose-delay`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from app.cli import study_options as shared
from app.cli.files import check_outputs, csv_bytes, report_path, write_and_say
from app.cli.lists import listed
from app.cli.options import (
    AsJson,
    DateOrderChoice,
    DropIncomplete,
    Force,
    ReportPath,
)
from app.cli.output import print_if_simulated, print_json, print_notes, print_table
from models.errors import InputError, OptionError

if TYPE_CHECKING:
    from app.reading.courses import CoursesRead
    from models.dose_delay.analysis import Analysis

_DERIVE = "Deriving the exposures from doses and dates, in place of --delay"
_PLANNED = "A column, a number, or a number for each cycle."


def dose_delay(
    table: shared.TablePath,
    patient: Annotated[str, typer.Option("--id", metavar="COL", help="The patient.")],
    cycle: Annotated[str, typer.Option(metavar="COL", help="The cycle's number.")],
    dose: Annotated[
        str, typer.Option(metavar="COL", help="1 cut, 0 as planned, -1 extra; or the dose given.")
    ],
    outcome: Annotated[str, typer.Option(metavar="COL", help="The patient's outcome, 1 or 0.")],
    confounders: Annotated[
        str, typer.Option(metavar="A,B", help="What was known when each cycle was decided.")
    ],
    delay: Annotated[str | None, typer.Option(metavar="COL", help="1 delayed, 0 not.")] = None,
    categorical: shared.Categorical = "",
    dose_model: Annotated[
        int | None,
        typer.Option(min=1, max=2, help="1: cut or not. 2: extra is -1. Default: 2 if any extra."),
    ] = None,
    weights: Annotated[
        Literal["sequential", "joint"],
        typer.Option(help="Model dose and then delay, or the two as a pair."),
    ] = "sequential",
    planned_dose: Annotated[str, typer.Option(help=_PLANNED, rich_help_panel=_DERIVE)] = "",
    planned_days: Annotated[str, typer.Option(help=_PLANNED, rich_help_panel=_DERIVE)] = "",
    start: Annotated[
        str, typer.Option(metavar="COL", help="The cycle's first day.", rich_help_panel=_DERIVE)
    ] = "",
    end: Annotated[
        str, typer.Option(metavar="COL", help="When the last cycle ended.", rich_help_panel=_DERIVE)
    ] = "",
    delay_at: Annotated[
        Literal["start", "end"] | None,
        typer.Option(
            help="A row's confounders could hold up its cycle's start, or its end.",
            rich_help_panel=_DERIVE,
        ),
    ] = None,
    dose_tolerance: Annotated[
        float,
        typer.Option(min=0, max=0.99, help="A share that is no change.", rich_help_panel=_DERIVE),
    ] = 0.05,
    allowed_days: Annotated[
        int, typer.Option(min=0, help="An overrun that is no delay.", rich_help_panel=_DERIVE)
    ] = 7,
    date_order: DateOrderChoice = None,
    sheet: shared.Sheet = None,
    drop_incomplete: DropIncomplete = False,
    report: ReportPath = None,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write each patient's weight as CSV.")
    ] = None,
    force: Force = False,
    as_json: AsJson = False,
) -> None:
    """Estimate the effect of dose cuts and delays in any study, allowing for toxicity."""
    from app.reading.courses import CourseColumns, Plan, read_courses
    from app.reading.study import Study
    from app.reports import dose_delay as page
    from models.dose_delay.analysis import analyse

    deriving = (planned_dose, planned_days, start)
    if any((*deriving, end, delay_at)) if delay else not all(deriving):
        raise InputError(
            "Give either --delay, or all of --planned-dose, --planned-days, --start and --delay-at."
        )
    if delay:
        timing: str | Plan = delay
    elif delay_at is None:
        raise InputError(
            "Say which cycle a late date belongs to, since the wrong one biases the result. Give "
            "--delay-at start if a row's confounders were assessed before its cycle began, or "
            "--delay-at end if during the cycle, before its dose was settled."
        )
    elif delay_at == "end" and not end:
        raise OptionError(
            "--end", "is needed with --delay-at end, to tell whether the last cycle overran."
        )
    else:
        timing = Plan(*deriving, end, delay_at, dose_tolerance, allowed_days, date_order)
    if not listed(confounders):
        raise OptionError("--confounders", "needs at least one column.")
    columns = CourseColumns(
        patient, cycle, dose, timing, outcome, listed(confounders), listed(categorical)
    )
    report = report_path(report, "dose-delay", as_json)
    check_outputs(report=report, table=out, inputs=[table], force=force)
    study = Study(table, columns.names(), sheet)
    read = read_courses(study, columns, drop=drop_incomplete)
    analysis = analyse(read.courses, dose_model, weights, read.delivery)
    effects = analysis.effects.model_copy(update={"notes": read.notes + analysis.effects.notes})
    if report:
        figures = (read.courses, analysis.weight, read.delivery)
        write_and_say(report, page.report(effects, *figures, simulated=study.simulated))
    if out:
        write_and_say(out, _by_patient(read, analysis, simulated=study.simulated))

    if as_json:
        print_json({"simulated": study.simulated, **effects.model_dump()})
        return
    print_if_simulated(study.simulated)
    print(page.summary(effects))
    for headers, rows in (page.odds_table(effects), page.cycle_table(effects)):
        print_table(headers, rows)
    for line in (page.balance_summary(effects), *page.gap_lines(effects)):
        print(line)
    print_notes(effects.notes)


def _by_patient(read: "CoursesRead", analysis: "Analysis", *, simulated: bool) -> bytes:
    courses = read.courses
    columns = {**analysis.totals, "outcome": courses.outcome}
    columns["weight"] = analysis.weight[courses.last_rows]
    if read.delivery:
        columns["received_dose_intensity"] = read.delivery.totals(courses.patient).intensity
    rows = zip(read.ids, *(values.tolist() for values in columns.values()), strict=True)
    return csv_bytes(["id", *columns, "simulated"], [(*row, int(simulated)) for row in rows])
