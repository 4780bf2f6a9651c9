"""`psacast check`."""

from dataclasses import asdict
from typing import Any

import typer

from app.cli.cohort_account import account, print_figures
from app.cli.failure import errors_document
from app.cli.options import AsJson, CohortPath, DateOrderChoice, PopulationChoice
from app.cli.output import print_json, say


def check(
    cohort: CohortPath,
    population: PopulationChoice = None,
    date_order: DateOrderChoice = None,
    as_json: AsJson = False,
) -> None:
    """List every problem in a cohort, and summarise it."""
    from app.reading.cohort import read_cohort
    from app.reading.problems import BadFileError, Problem
    from models.joint.fit.fitting import obstacles

    report: dict[str, Any] = {"summary": None, "set_aside": None, "notes": []}
    try:
        read = read_cohort(cohort, population=population, date_order=date_order)
    except BadFileError as error:
        problems = error.problems
    else:
        report = account(read)
        problems = read.missing + [
            Problem(str(cohort), None, None, o) for o in obstacles(read.cohort)
        ]

    if as_json:
        failure = errors_document(BadFileError(problems)) if problems else {}
        print_json({"problems": [asdict(problem) for problem in problems], **report, **failure})
    elif report["summary"]:
        print_figures(
            report["summary"] | {f"set_aside_{k}": n for k, n in read.set_aside.items() if n}
        )
        print(*report["notes"], *([] if problems else ["No problems found."]), sep="\n")
    if problems:
        say("\n".join(map(str, problems)))
        raise typer.Exit(2)
