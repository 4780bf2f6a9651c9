"""A simulated cohort as the CSV files that `app.reading.cohort` reads."""

from collections.abc import Sequence

import numpy as np

from app.cli.files import csv_bytes
from models.arrays import Floats
from models.cohort.records import Cohort
from models.simulation.men import Men

TRUTH_THRESHOLDS = (3, 5, 10, 20, 30)


def patients(cohort: Cohort) -> bytes:
    """Write `patients.csv`. The mark of simulation is a column, so it survives any copying."""
    men = cohort.patients
    with_adt = cohort.population == "radiotherapy_with_adt"
    optional = {"dose_gy": men.eqd2_gy, "age": men.age, "death": men.died}
    return _csv(
        {
            "patient_id": men.patient_id.tolist(),
            "baseline_psa": _numbers(men.baseline_psa),
            "t_stage": [f"T{stage:.0f}" for stage in men.t_stage],
            "gleason": _numbers(men.gleason),
            "followup_years": _numbers(men.followup),
            "recurrence": men.recurred.astype(int).tolist(),
            "salvage_adt_years": _numbers(men.salvage_adt_start),
            **{name: _numbers(column) for name, column in optional.items() if column is not None},
            **({"initial_adt": [1] * len(men)} if with_adt else {}),
            "simulated": [int(cohort.simulated)] * len(men),
        }
    )


def psa(cohort: Cohort) -> bytes:
    """Write `psa.csv`."""
    tests = cohort.tests
    results = zip(_numbers(tests.psa), tests.below_limit.tolist(), strict=True)
    return _csv(
        {
            "patient_id": cohort.patients.patient_id[tests.man].tolist(),
            "years": _numbers(tests.years),
            "psa": [f"<{value}" if below_limit else value for value, below_limit in results],
        }
    )


def truth(men: Men) -> bytes:
    """Write `truth.csv`: each man's effects, and his fate under each rule for salvage ADT."""
    effects = zip(men.truth.specification.trajectory.effects, men.effects.T, strict=True)
    columns = {name: effect for name, effect in effects if not np.isnan(effect).all()} | {
        "death_years": men.death_years,
        "recurrence_years_untreated": men.recurrence_years(np.full(len(men.patients), np.inf)),
    }
    for threshold in TRUTH_THRESHOLDS:
        start = men.first_rise_above(threshold)
        recurrence = men.recurrence_years(start)
        columns[f"salvage_adt_years_above_{threshold}"] = np.where(
            start < recurrence, start, np.inf
        )
        columns[f"recurrence_years_above_{threshold}"] = recurrence
    numbers = {name: _numbers(column) for name, column in columns.items()}
    return _csv({"patient_id": men.patients.patient_id.tolist(), **numbers})


def _numbers(column: Floats) -> list[float | None]:
    """Round to well under a day, with an empty cell for "never"."""
    return [
        None if value == np.inf else int(value) if value.is_integer() else value
        for value in column.round(5).tolist()
    ]


def _csv(columns: dict[str, Sequence[object]]) -> bytes:
    return csv_bytes(list(columns), zip(*columns.values(), strict=True))
