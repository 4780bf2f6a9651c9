"""The figures by which a statistician recognises a cohort."""

from dataclasses import dataclass

import numpy as np

from models.cohort.records import Cohort


@dataclass(frozen=True)
class Summary:
    """Counts and medians of a cohort. `deaths` is None when it does not record them."""

    simulated: bool
    patients: int
    psa_tests: int
    psa_tests_below_limit: int
    patients_without_psa: int
    median_tests: float
    median_followup_years: float
    recurrences: int
    salvage_adt: int
    recurrences_after_salvage_adt: int
    deaths: int | None


def summarise(cohort: Cohort) -> Summary:
    """Summarise a cohort that has at least one man."""
    men, tests = cohort.patients, np.diff(cohort.first_test)
    return Summary(
        simulated=cohort.simulated,
        patients=len(men),
        psa_tests=len(cohort.tests),
        psa_tests_below_limit=int(cohort.tests.below_limit.sum()),
        patients_without_psa=int((tests == 0).sum()),
        median_tests=float(np.median(tests)),
        median_followup_years=round(float(np.median(men.followup)), 2),
        recurrences=int(men.recurred.sum()),
        salvage_adt=int(men.treated.sum()),
        recurrences_after_salvage_adt=int((men.recurred & men.treated).sum()),
        deaths=None if men.died is None else int(np.nansum(men.died)),
    )
