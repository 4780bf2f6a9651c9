"""`psacast hazard`."""

from typing import Annotated, Literal

import typer

from app.cli import study_options as shared
from app.cli.files import check_outputs, report_path, write_and_say
from app.cli.lists import listed, numbers
from app.cli.options import AsJson, DropIncomplete, Force, ReportPath, Scheduler, Seed
from app.cli.output import print_if_simulated, print_json, print_notes, print_table, say
from models.errors import OptionError

_MOST_UNITS = 30


def hazard(
    table: shared.TablePath,
    time: Annotated[str, typer.Option(metavar="COL", help="Time to the event or to censoring.")],
    event: Annotated[str, typer.Option(metavar="COL", help="1 for an event, 0 if censored.")],
    treatment: Annotated[str, typer.Option(metavar="COL", help="The arm, with two levels.")],
    covariates: Annotated[str, typer.Option(metavar="A,B", help="Columns to adjust for.")] = "",
    categorical: shared.Categorical = "",
    control: Annotated[str | None, typer.Option(help="The level that is the control.")] = None,
    cross: Annotated[
        str, typer.Option(metavar="A,B", help="Two covariates to cross. Default: the first two.")
    ] = "",
    until: Annotated[
        float | None,
        typer.Option(min=0, help="End here. Default: when an arm has ten patients left."),
    ] = None,
    intervals: Annotated[
        int | None, typer.Option(min=1, max=200, help="Intervals of time. Default: 24.")
    ] = None,
    rounding: Annotated[
        Literal["up", "nearest", "down"] | None,
        typer.Option(help="How whole months or years were rounded. Default: judged from time 0."),
    ] = None,
    units: Annotated[str, typer.Option(help="Numbers of hidden units to try.")] = "4,6,9",
    decay: Annotated[str, typer.Option(help="Weight decays to try.")] = "0.025,0.1,0.4,1.6",
    starts: Annotated[int, typer.Option(min=1, max=100, help="Nets to average.")] = 10,
    bootstrap: Annotated[
        int, typer.Option(min=10, max=20_000, help="Samples for intervals.")
    ] = 2000,
    sheet: shared.Sheet = None,
    drop_incomplete: DropIncomplete = False,
    report: ReportPath = None,
    scheduler: Scheduler = None,
    seed: Seed = 0,
    force: Force = False,
    as_json: AsJson = False,
) -> None:
    """Estimate the shape of the hazard in two arms of any study, with a neural network."""
    from app.reading.study import Study
    from app.reading.tables import column_name
    from app.reading.trial import TrialColumns, read_trial
    from app.reports import hazard as page
    from models.peann.analysis import Recipe, analyse

    columns = TrialColumns(time, event, treatment, listed(covariates), listed(categorical), control)
    crossed = [column_name(name) for name in listed(cross)]
    known = set(crossed) & set(map(column_name, columns.covariates))
    if crossed and not len(crossed) == len(known) == 2:
        raise OptionError("--cross", "takes two of the covariates.")
    sizes = sorted(numbers("--units", units, int, 1, _MOST_UNITS))
    decays = sorted(numbers("--decay", decay, float, 1e-6, 100))
    report = report_path(report, "hazard", as_json)
    check_outputs(report=report, inputs=[table], force=force)
    study = Study(table, columns.names(), sheet)
    trial, notes = read_trial(study, columns, drop=drop_incomplete)
    recipe = Recipe(until, intervals, sizes, decays, starts, bootstrap, crossed, seed, rounding)
    shape = analyse(trial, recipe, say)
    shape = shape.model_copy(update={"notes": notes + shape.notes})
    if report:
        write_and_say(report, page.report(shape, column_name(time), simulated=study.simulated))

    if as_json:
        print_json({"simulated": study.simulated, **shape.model_dump()})
        return
    print_if_simulated(study.simulated)
    print(page.summary(shape))
    print_table(page.CURVE_HEADERS, page.curve_rows(shape))
    print(f"Cumulative incidence by time {shape.until:g}:", *page.tree_lines(shape.tree), sep="\n")
    print_notes(shape.notes)
