"""Write the simulated tables of the worked examples: `trial`, `cycles` or `doses`."""

import argparse
from pathlib import Path

import numpy as np

from app.cli.files import csv_bytes
from models.simulation.chemotherapy import simulate_courses
from models.simulation.trials import simulate_trial


def table(columns: dict, variables) -> bytes:
    """Give columns and variables as CSV, marked as simulated."""
    for v in variables:
        columns[v.name] = np.array(v.levels)[v.values.astype(int)] if v.levels else v.values
    rows = zip(*(values.tolist() for values in columns.values()), strict=True)
    return csv_bytes([*columns, "simulated"], [(*row, 1) for row in rows])


def trial_table(trial) -> bytes:
    """Give one row for each patient."""
    columns = {"months": trial.time.round(4), "relapse": trial.event.astype(int)}
    return table(columns, [trial.treatment, *trial.covariates])


def cycle_table(courses, doses: bool = False) -> bytes:
    """Give one row for each cycle, with its exposures or with doses and dates that imply them."""
    columns = {"id": courses.patient + 1, "cycle": courses.cycle + 1}
    if doses:
        days = 35 + 8 * courses.delay + np.random.default_rng(0).integers(8, size=len(courses.dose))
        end = np.datetime64("2010-01-04") + days.reshape(len(courses.outcome), -1).cumsum(1).ravel()
        columns |= {"mtx": 12 * (2 - courses.dose), "start": end - days, "end": end}
    else:
        columns |= {"dose": courses.dose, "delay": courses.delay}
    columns["response"] = courses.outcome[courses.patient].astype(int)
    return table(columns, courses.confounders)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kind", choices=("trial", "cycles", "doses"))
    parser.add_argument("patients", type=int)
    parser.add_argument("file", type=Path)
    args = parser.parse_args()
    args.file.write_bytes(
        trial_table(simulate_trial(args.patients, 0))
        if args.kind == "trial"
        else cycle_table(simulate_courses(args.patients, 0, extra=True), args.kind == "doses")
    )
