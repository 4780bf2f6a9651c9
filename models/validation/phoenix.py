"""Noticing when a registry has recorded PSA failure under the name of clinical recurrence."""

import numpy as np

from models.cohort.clinical import DAYS_PER_YEAR
from models.cohort.course import meets_phoenix
from models.cohort.records import Cohort

WITHIN_DAYS = 7
SUSPECT_SHARE = 0.2


def suspect(cohort: Cohort) -> bool:
    """Tell whether too many of a cohort's recurrences fall on Phoenix dates."""
    recurrences = int(cohort.patients.recurred.sum())
    return recurrences_on_phoenix_dates(cohort) > SUSPECT_SHARE * recurrences


def recurrences_on_phoenix_dates(cohort: Cohort) -> int:
    """Count the recurrences dated within a week after the first test that met Phoenix."""
    count = 0
    for index in np.flatnonzero(cohort.patients.recurred).tolist():
        history = cohort.man(index, np.inf).history
        delay = cohort.patients.followup[index] - history.years[meets_phoenix(history)][:1]
        count += bool((delay * DAYS_PER_YEAR <= WITHIN_DAYS).any())
    return count
