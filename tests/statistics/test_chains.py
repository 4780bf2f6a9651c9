from itertools import product

import numpy as np
import pytest
from scipy import stats

from models.joint.predict.chains import chance_of_ending_at, resample
from models.joint.predict.points import PROPOSAL_DF, t_points


def test_the_chances_are_those_of_walking_every_path():
    rounds = 3
    weight = np.random.default_rng(0).lognormal(size=(rounds, 2))
    walked = np.zeros((rounds, 2))
    for first, start, end in product(range(2), range(rounds), range(rounds)):
        offered = weight[:, 1 - first].copy()
        offered[start] = weight[start, first]
        chance = weight[start, first] / weight[:, first].sum() * offered[end] / offered.sum()
        walked[end, first if end == start else 1 - first] += chance
    assert chance_of_ending_at(np.log(weight).reshape(-1, 1)).ravel() == pytest.approx(
        walked.ravel()
    )


def test_resampling_gives_each_try_its_share_to_within_one_sample():
    rng = np.random.default_rng(1)
    weight, hazard = rng.random(300, np.float32), rng.random(300, np.float32)
    weight[:50] = 0
    counts = np.bincount(resample(weight, hazard, 1000, 0.4), minlength=300)
    assert counts.sum() == 1000
    assert not counts[:50].any()
    assert np.abs(counts - 1000 * weight / weight.sum()).max() < 1


@pytest.mark.parametrize("size", [3, 5, 8])
def test_the_points_are_multivariate_t(size):
    points = t_points(size, 4000, batch=1)
    radius = stats.kstest((points**2).mean(axis=0), stats.f(size, PROPOSAL_DF).cdf)
    assert radius.statistic < 0.002
    for view in (*points, points.sum(axis=0) / size**0.5):
        assert stats.kstest(view, stats.t(PROPOSAL_DF).cdf).statistic < 0.015
