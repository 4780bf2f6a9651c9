import json
from dataclasses import replace

import numpy as np
import pytest
import safetensors.numpy

from app.resources import REFERENCE_MODEL
from models.errors import ModelFileError
from models.joint.file import from_bytes, to_bytes
from models.joint.fit.training import describe
from models.joint.model import JointModel
from models.simulation.observe import simulate
from models.simulation.reference import reference_truth


def edited(model, header=None, **arrays):
    text = json.dumps(model.header.model_dump(mode="json") | (header or {}))
    return safetensors.numpy.save(model.draws.arrays() | arrays, metadata={"psacast": text})


def test_reading_and_writing_give_the_same_bytes(reference):
    assert to_bytes(reference) == REFERENCE_MODEL.read_bytes()


def test_the_id_follows_the_answers_and_not_the_name(reference):
    renamed = replace(reference, header=reference.header.model_copy(update={"name": "Other"}))
    assert from_bytes(to_bytes(renamed)).id == reference.id
    moved = replace(reference.draws, psa_level=reference.draws.psa_level + 1e-9)
    assert JointModel(reference.header, moved, reference.regimes).id != reference.id


@pytest.mark.parametrize(
    ("damage", "reason"),
    [
        (lambda m: b"", "not a model file"),
        (lambda m: b"patient_id,psa\n1,2\n", "not a model file"),
        (lambda m: to_bytes(m)[:-100], "cut short"),
        (lambda m: safetensors.numpy.save(m.draws.arrays()), "no psacast header"),
        (lambda m: edited(m, {"format_version": 2, "new": 1}), "format 2.*upgrade psacast"),
        (lambda m: edited(m, {"training_data": "real"}), "training_data"),
        (lambda m: edited(m, {"covariate_coding": {}}), "covariate_coding"),
        (lambda m: edited(m, z=np.zeros(3)), "unknown arrays: z"),
        (lambda m: edited(m, psa_level=np.zeros(7)), "psa_level have the shape"),
        (lambda m: edited(m, psa_slope=m.draws.psa_slope * np.nan), "not finite"),
        (lambda m: edited(m, error_scale=-m.draws.error_scale), "not positive"),
        (lambda m: edited(m, effects_covariance=-m.draws.effects_covariance), "positive definite"),
    ],
)
def test_a_damaged_file_is_refused_with_the_reason(reference, damage, reason):
    with pytest.raises(ModelFileError, match=reason):
        from_bytes(damage(reference))


def test_the_training_description_points_to_no_man():
    cohort, _ = simulate(90, seed=2)
    cohort.patients.baseline_psa[0], cohort.patients.followup[0] = 987.6, 29.123
    training = describe(cohort, dropped_incomplete=3)
    assert training.baseline_psa.high <= 30
    assert training.followup_years <= 15
    assert training.dropped_incomplete == "fewer than 11"
    assert 0 < (cohort.patients.t_stage >= 3).sum() < 11
    assert "T3-4" not in training.groups


def test_the_reference_model_is_close_to_the_published_values(reference):
    header = reference.header
    true = reference_truth().named(header.specification)
    distance = [abs(e.mean - true[k]) / (e.upper - e.lower) for k, e in header.parameters.items()]
    assert header.training_data == "simulated"
    assert max(distance) < 1
    assert (np.diff(reference.draws.hazard_covariates[:, 1:3]) >= 0).all()
    assert (np.diff(reference.draws.hazard_covariates[:, 3:5]) >= 0).all()
