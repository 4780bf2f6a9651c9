import json

import numpy as np
import pytest
import xarray

from app.reading.model import read_model
from app.reading.posterior import DIMENSIONS, read_posterior
from models.errors import InputError
from tests.support.running import psacast

FORM = ("--level-link", "identity", "--error-df", 5)


@pytest.fixture(scope="module")
def posterior(reference):
    """Four chains of independent picks from the reference model's draws."""
    specification = reference.header.specification
    picks = np.random.default_rng(0).integers(len(reference.draws), size=(4, 500))
    effects, covariates = list(specification.trajectory.effects), list(specification.covariates)
    return xarray.Dataset(
        {
            name: (("chain", "draw", *DIMENSIONS[name]), array[picks])
            for name, array in reference.draws.arrays().items()
        },
        {
            "effect": effects,
            "other_effect": effects,
            "term": ["intercept", *covariates],
            "covariate": covariates,
            "step": [0.0, *specification.hazard_steps],
        },
    )


def save(folder, **groups):
    xarray.DataTree.from_dict(groups).to_netcdf(folder / "posterior.nc", engine="h5netcdf")
    return folder / "posterior.nc"


def test_draws_are_found_by_label_whatever_their_order(posterior, cohort_folder, tmp_path):
    backwards = slice(None, None, -1)
    shuffled = posterior.isel(effect=backwards, term=backwards, step=backwards).transpose()
    path, out = save(tmp_path, posterior=shuffled.assign(extra=1.0)), tmp_path / "model"
    command = ("import-posterior", path, "--cohort", cohort_folder, "--out", out, *FORM)
    card = json.loads(psacast(*command, "--json").stdout)
    assert (card["training"]["patients"], card["training_data"]) == (300, "simulated")
    assert card["diagnostics"]["chains"] == 4
    for name, array in read_model(out).draws.arrays().items():
        assert np.array_equal(array, np.concatenate(posterior[name].values)[::4])
    assert "--force" in psacast(*command, status=2).stderr


def test_divergences_stop_the_import(posterior, cohort_folder, tmp_path):
    stats = xarray.Dataset({"diverging": (("chain", "draw"), np.eye(4, 500, dtype=bool))})
    path, out = save(tmp_path, posterior=posterior, sample_stats=stats), tmp_path / "model"
    done = psacast(
        "import-posterior", path, "--cohort", cohort_folder, "--out", out, *FORM, status=2
    )
    assert "4 draws diverged" in done.stderr
    assert not out.exists()


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda p: p.drop_vars("psa_slope"), "lacks psa_slope"),
        (lambda p: p.rename(step="interval"), "log_baseline_hazard has the dimensions"),
        (lambda p: p.drop_vars("effect"), "effect has no labels"),
        (lambda p: p.assign_coords(effect=[0, 1, 2]), "must be start, fall, trend"),
        (lambda p: p.assign_coords(step=range(p.sizes["step"])), "year at which each starts"),
        (lambda p: p.assign_coords(step=p.step + 1), "labels of step must be 0"),
        (lambda p: p.assign_coords(covariate=list("abcde")), "log_baseline_psa"),
        (lambda p: p.isel(chain=[0]), "at least 2 chains"),
        (lambda p: p.assign(psa_level=p.psa_level * np.inf), "psa_level are not finite"),
    ],
)
def test_a_posterior_that_could_be_misread_is_refused(posterior, tmp_path, change, words):
    with pytest.raises(InputError, match=words):
        read_posterior(save(tmp_path, posterior=change(posterior)), "identity", 5)


def test_other_files_are_refused(posterior, tmp_path):
    path = save(tmp_path, prior=posterior)
    with pytest.raises(InputError, match="no posterior group"):
        read_posterior(path, "identity", 5)
    path.write_bytes(path.read_bytes()[:5000])
    with pytest.raises(InputError, match="cut short"):
        read_posterior(path, "identity", 5)
