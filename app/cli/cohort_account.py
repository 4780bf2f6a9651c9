"""What commands say of a cohort: its figures, and what was set aside in reading it."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from app.cli.output import print_table, say

if TYPE_CHECKING:
    from app.reading.cohort import CohortRead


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
