from dataclasses import replace

import numpy as np
import pytest
from sksurv.nonparametric import cumulative_incidence_competing_risks

from models.death.competing import first_events
from models.death.fitting import fit_mortality
from models.joint.predict import forecast
from models.joint.predict.population import Population
from models.joint.predict.sampler import SAMPLES, sample
from models.simulation.observe import observe, simulate
from models.simulation.reference import reference_truth

COHORT, MEN = simulate(6000, seed=12)


def test_the_fit_recovers_the_simulated_death_rate():
    found = fit_mortality(COHORT.patients)
    errors = (np.array(found.mean) - [-3.85, 0.087, 0.087]) / np.sqrt(np.diag(found.covariance))
    assert np.abs(errors).max() < 3
    assert (found.youngest, found.oldest) == (50, 90)


def test_there_is_no_fit_without_ages_or_with_too_few_deaths():
    assert fit_mortality(replace(COHORT.patients, age=None)) is None
    assert fit_mortality(COHORT.patients.where(np.arange(6000) < 30)) is None


def test_constant_hazards_share_the_events_in_proportion():
    years = np.linspace(0, 3, 13)[:, None]
    either = 1 - np.exp(-0.4 * 3)
    found = first_events(0.1 * years, 0.3 * years)[:, 0]
    assert found == pytest.approx([either / 4, 3 * either / 4, 1 - either])


def test_mean_predictions_match_aalen_johansen_in_a_cohort_with_no_adt():
    truth, mortality = reference_truth(), fit_mortality(simulate(20_000, seed=13)[0].patients)
    population = Population.of(truth.specification, truth.parameters.take(np.zeros(200, int)))
    cohort, landmark, ahead = observe(MEN, np.full(6000, np.inf)), 3, np.linspace(0, 4, 17)
    at_risk = np.flatnonzero(cohort.at_risk(landmark))[:2500]
    predicted = [
        first_events(
            forecast.cumulative_hazard(sample(population, cohort.man(i, landmark)), ahead),
            mortality.cumulative_hazard(cohort.patients.age[i], landmark, ahead, SAMPLES),
        ).mean(axis=1)
        for i in at_risk
    ]
    men = cohort.patients
    cause = (men.recurred + 2 * men.died)[at_risk].astype(int)
    times, incidence, interval = cumulative_incidence_competing_risks(
        cause, men.followup[at_risk] - landmark, conf_type="log-log", conf_level=0.99
    )
    end = np.searchsorted(times, 4, side="right") - 1
    for event in (1, 2):
        lower, upper = interval[event, :, end]
        assert lower < np.mean(predicted, axis=0)[event - 1] < upper, incidence[:, end]
