import pickle
from dataclasses import replace

import numpy as np
import pytest
import safetensors.numpy

from app.prediction.notices import RefusalError
from app.prediction.served import ServedModel
from app.registry.panel import BASELINES, FAST_RISE, PanelMan
from app.registry.vetting import vet
from models.joint import file
from tests.support.deployment import code
from tests.support.model_files import altered, refit
from tests.support.trajectory_models import model_with


def second_half_higher(values):
    return values + 5 * values.std() * (np.arange(len(values)) > len(values) / 2)


INVALID, UNCONVERGED, NONSENSE = "invalid_model", "poor_convergence", "implausible_model"
UNMIXED = {
    "diagnostics": {"max_r_hat": 1.3},
    "parameters": {"psa_slope": {"mean": 1, "lower": 0, "upper": 2, "ess": 9, "r_hat": 1.3}},
}
FAULTS = {
    "empty": (lambda: b"", INVALID, "not a model file"),
    "a pickle": (lambda: pickle.dumps({"a": 1}), INVALID, "not a model file"),
    "other tensors": (lambda: safetensors.numpy.save({"a": np.ones(2)}), INVALID, "not a model"),
    "cut in the header": (lambda: altered()[:100], INVALID, "cut short"),
    "cut in the draws": (lambda: altered()[:-1], INVALID, "cut short"),
    "newer": (lambda: altered({"format_version": 2}), INVALID, "upgrade psacast"),
    "shape": (lambda: altered(effects_mean=lambda x: x[:, :2]), INVALID, "shape"),
    "nan": (lambda: altered(psa_level=lambda x: x * np.nan), INVALID, "not finite"),
    "covariance": (lambda: altered(effects_covariance=np.negative), INVALID, "positive definite"),
    "r-hat": (lambda: altered({"diagnostics": {"max_r_hat": 1.3}}), UNCONVERGED, "R-hat is 1.3"),
    "which": (lambda: altered(UNMIXED), UNCONVERGED, "least of all for psa_slope: R-hat is 1.3"),
    "ess": (lambda: altered({"diagnostics": {"min_ess": 20}}), UNCONVERGED, "sample size is 20"),
    "chains": (lambda: altered(psa_slope=second_half_higher), UNCONVERGED, "between chains"),
    "all recur": (lambda: refit(9), NONSENSE, "a settled PSA"),
    "none recur": (lambda: refit(-15), NONSENSE, "a fast rise in PSA gets a risk of 0.0%"),
    "signs": (lambda: altered(psa_level=np.negative, psa_slope=np.negative), NONSENSE, "fast rise"),
    "adt harms": (lambda: altered(salvage_adt=np.negative), NONSENSE, "salvage ADT"),
    "adt cures": (lambda: altered(salvage_adt=lambda x: x * 30), NONSENSE, "over 99%"),
    "grades": (lambda: altered(hazard_covariates=np.negative), NONSENSE, "far lower risk"),
    "spread": (lambda: altered(effects_covariance=lambda x: x * 1e3), NONSENSE, "a year after"),
    "no noise": (lambda: altered(error_scale=lambda x: x / 1e3), NONSENSE, "settled at 0.5"),
    "overflow": (lambda: altered(psa_level=lambda x: x * 1e200), NONSENSE, "nonsense"),
    "no men": (lambda: altered({"training": {"groups": []}}), NONSENSE, "no man"),
}


@pytest.mark.parametrize(("make", "expected", "words"), FAULTS.values(), ids=FAULTS)
def test_a_bad_file_is_refused_with_the_reason(make, expected, words):
    with pytest.raises(RefusalError, match=words) as refusal:
        vet(make())
    assert refusal.value.errors[0].code == expected


@pytest.mark.parametrize("shift", [-1.5, 1.5])
def test_a_hospital_with_far_fewer_or_more_recurrences_is_not_refused(shift):
    assert vet(refit(shift)).header.name == f"Refit {shift}"


def shifted(kind, shift):
    model = model_with(kind)
    hazard = model.draws.log_baseline_hazard + shift
    return replace(model, draws=replace(model.draws, log_baseline_hazard=hazard))


@pytest.mark.parametrize("shift", [-1.5, 0, 1.5])
@pytest.mark.parametrize("kind", ["spline", "takeoff"])
def test_a_sound_model_with_another_trajectory_is_not_refused(kind, shift):
    assert vet(file.to_bytes(shifted(kind, shift))).header.name == f"A {kind} model"


def test_the_guard_does_not_hide_a_risk_that_is_nonsense():
    model = shifted("spline", -3)
    answer = PanelMan(next(iter(BASELINES)), FAST_RISE).ask(ServedModel(model))
    assert [error.code for error in answer.errors] == ["psa_rising_beyond_model"]
    with pytest.raises(RefusalError, match=r"a fast rise in PSA gets a risk of 0\.\d%"):
        vet(file.to_bytes(model))


def test_a_cohort_without_advanced_cancer_is_not_refused():
    groups = ("Gleason 2-6", "T1")
    assert vet(altered({"training": {"groups": groups}})).header.training.groups == groups


def test_a_refused_upload_leaves_no_trace(deployment):
    before = deployment.statuses(), deployment.audit()
    assert code(deployment.post("/models", refit(9))) == (422, NONSENSE)
    assert code(deployment.post("/models", bytes(file.MAX_BYTES))) == (422, INVALID)
    assert code(deployment.post("/models", bytes(file.MAX_BYTES + 1))) == (413, "too_large")
    assert (deployment.statuses(), deployment.audit()) == before
