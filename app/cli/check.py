"""`psacast check`, and the account of a cohort that other commands print too."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import typer

from app.cli.options import AsJson, CohortPath, DateOrderChoice, PopulationChoice
from app.cli.output import print_json, print_table, say

if TYPE_CHECKING:
    from app.reading.cohort import CohortRead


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
        print_json({"problems": [asdict(problem) for problem in problems], **report})
    elif report["summary"]:
        print_figures(
            report["summary"] | {f"set_aside_{k}": n for k, n in read.set_aside.items() if n}
        )
        print(*report["notes"], *([] if problems else ["No problems found."]), sep="\n")
    if problems:
        say("\n".join(map(str, problems)))
        raise typer.Exit(2)


def account(read: "CohortRead") -> dict[str, Any]:
    """Say what a cohort holds, and what was set aside or assumed in reading it."""
    from models.cohort.summary import summarise

    return {
        "summary": asdict(summarise(read.cohort)),
        "set_aside": read.set_aside,
        "notes": read.notes,
    }


def say_set_aside(read: "CohortRead") -> None:
    """Report what was set aside or assumed in reading a cohort."""
    for name, count in read.set_aside.items():
        if count:
            say(f"Set aside: {count} ({_words(name)})")
    for note in read.notes:
        say(note)


def print_figures(figures: dict[str, Any]) -> None:
    """Print a cohort's summary figures."""
    shown = {k: ("yes" if v else "no") if isinstance(v, bool) else v for k, v in figures.items()}
    print_table(["Cohort", ""], [(_words(k), str(v)) for k, v in shown.items() if v is not None])


def _words(name: str) -> str:
    return " ".join(w.upper() if w in {"psa", "adt"} else w for w in name.split("_"))
