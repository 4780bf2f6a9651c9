"""`psacast hazard`."""

from typing import Annotated

import typer

from app.cli import study_options as shared
from app.cli.options import AsJson, Force, Seed
from app.cli.output import print_json, print_table, say, write_whole
from app.cli.study_options import listed
from models.errors import InputError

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
        float | None, typer.Option(help="End here. Default: when an arm has ten patients left.")
    ] = None,
    intervals: Annotated[
        int | None, typer.Option(min=1, max=200, help="Intervals of time. Default: 24.")
    ] = None,
    units: Annotated[str, typer.Option(help="Numbers of hidden units to try.")] = "3,6,9",
    decay: Annotated[str, typer.Option(help="Weight decays to try.")] = "0.001,0.005,0.02,0.1",
    starts: Annotated[int, typer.Option(min=1, max=100, help="Nets to average.")] = 10,
    bootstrap: Annotated[int, typer.Option(min=10, max=20_000, help="Samples.")] = 2000,
    sheet: shared.Sheet = None,
    drop_incomplete: shared.DropIncomplete = False,
    report: shared.ReportPath = None,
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
        raise InputError("--cross takes two of the covariates.")
    sizes, decays = _grid(units, decay)
    shared.check_outputs(table, report, overwrite=force)
    study = Study(table, columns.names(), sheet)
    trial, notes = read_trial(study, columns, drop=drop_incomplete)
    recipe = Recipe(until, intervals, sizes, decays, starts, bootstrap, crossed, seed, jobs=-1)
    shape = analyse(trial, recipe, say)
    shape = shape.model_copy(update={"notes": notes + shape.notes})
    if report:
        write_whole(report, page.report(shape, column_name(time), simulated=study.simulated))
        say(f"Wrote {report}")

    if as_json:
        print_json({"simulated": study.simulated, **shape.model_dump()})
        return
    print(*[shared.SIMULATED] * study.simulated, page.summary(shape), sep="\n")
    print_table(page.CURVE_HEADERS, page.curve_rows(shape))
    print(f"Cumulative incidence by time {shape.until:g}:", *page.tree_lines(shape.tree), sep="\n")
    for note in shape.notes:
        print(f"Note: {note}")


def _grid(units: str, decay: str) -> tuple[list[int], list[float]]:
    try:
        sizes, decays = sorted(set(map(int, listed(units)))), sorted(set(map(float, listed(decay))))
    except ValueError:
        sizes, decays = [], []
    if not (sizes and decays and 1 <= sizes[0] <= sizes[-1] <= _MOST_UNITS) or not all(
        0 < value <= 100 for value in decays
    ):
        raise InputError(
            f"--units takes whole numbers from 1 to {_MOST_UNITS}, and --decay numbers above 0 "
            "and up to 100, with commas between them."
        )
    return sizes, decays
