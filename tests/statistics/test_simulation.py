import numpy as np
import pytest

from models.cohort.summary import summarise
from models.simulation.observe import ADT_DELAY_YEARS, simulate

COHORT, MEN = simulate(20_000, seed=1)


def test_matches_the_published_summary_figures():
    summary, men = summarise(COHORT), COHORT.patients
    assert summary.median_tests == 9
    assert summary.median_followup_years == pytest.approx(5.2, abs=0.15)
    assert summary.recurrences / len(men) == pytest.approx(0.12, abs=0.007)
    assert summary.salvage_adt / len(men) == pytest.approx(0.11, abs=0.007)
    assert summary.deaths / len(men) == pytest.approx(0.20, abs=0.01)
    after_adt = summary.recurrences_after_salvage_adt / summary.recurrences
    assert after_adt == pytest.approx(0.25, abs=0.03)
    stages = np.bincount(men.t_stage.astype(int))[1:] / len(men)
    assert stages == pytest.approx([0.33, 0.59, 0.07, 0.01], abs=0.01)
    assert np.log(men.baseline_psa).mean() == pytest.approx(2.08, abs=0.02)


def test_salvage_adt_follows_a_test_mostly_at_psa_3_to_30():
    treated = COHORT.patients.treated
    last = COHORT.first_test[1:][treated] - 1
    delay = COHORT.patients.salvage_adt_start[treated] - COHORT.tests.years[last]
    assert (delay >= 0).all()
    assert (delay <= ADT_DELAY_YEARS[1] + 0.003).all()
    assert np.mean((COHORT.tests.psa[last] >= 3) & (COHORT.tests.psa[last] <= 30)) > 0.66


def test_counterfactuals_agree_with_what_was_observed():
    men = COHORT.patients
    under_own_treatment = MEN.recurrence_years(men.salvage_adt_start)[men.recurred]
    assert under_own_treatment == pytest.approx(men.followup[men.recurred], abs=1 / 365)


def test_adt_from_the_start_multiplies_the_cumulative_hazard_by_the_published_ratio():
    always = MEN.recurrence_years(np.zeros(len(COHORT)))
    assert (always >= MEN.recurrence_years(np.full(len(COHORT), np.inf))).all()
    by_year_10 = MEN.cumulative_hazard[:, 80]
    assert ((always <= 10) == (0.24 * by_year_10 >= MEN.hazard_to_recur)).all()
