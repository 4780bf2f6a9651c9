"""The CSV file of `psacast validate --endpoints`."""

import datetime

from app.cli.files import csv_bytes
from app.prediction.cohort import Scorer
from app.prediction.timeline import years_after
from models.cohort.records import Cohort

_COLUMNS = (
    *("patient_id", "passed_years", "passed_date", "probability", "withheld_years"),
    *("last_scored_years", "model_id", "training_data"),
)


def endpoints_csv(scorer: Scorer, cohort: Cohort, threshold: float) -> bytes:
    """Write a row for each man: when his risk first passed a threshold, or was withheld."""
    label, starts = scorer.model.label, cohort.patients.radiotherapy_end
    source, rows = (label.id, label.training_data), []
    for index, man in enumerate(scorer.endpoints(cohort, threshold)):
        day = None
        if starts is not None and man.passed_years is not None:
            day = years_after(datetime.date.fromordinal(int(starts[index])), man.passed_years)
        times = (man.passed_years, man.withheld_years, man.last_scored_years)
        passed, withheld, scored = (years and round(years, 5) for years in times)
        rows.append([man.patient_id, passed, day, man.probability, withheld, scored, *source])
    return csv_bytes(_COLUMNS, rows)
