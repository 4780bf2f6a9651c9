"""What `psacast import-posterior` takes from the files that it is given, and leaves alone."""

import pytest

from app.cli.import_posterior import import_posterior
from app.reading.model import read_model
from models.errors import InputError
from tests.commands.test_import_posterior import posterior, save  # noqa: F401


def test_it_fits_death_and_never_overwrites_its_input(posterior, cohort_folder, tmp_path):  # noqa: F811
    path = save(tmp_path, posterior=posterior)
    with pytest.raises(InputError, match="one of the input files"):
        import_posterior(path, cohort_folder, path, "identity", 5, force=True)
    import_posterior(path, cohort_folder, tmp_path / "model", "identity", 5)
    header = read_model(tmp_path / "model").header
    assert header.mortality.deaths > 10
    assert "death" not in header.training.unused_columns


def test_a_fixed_parameter_is_named(posterior, cohort_folder, tmp_path):  # noqa: F811
    path = save(tmp_path, posterior=posterior.assign(salvage_adt=0 * posterior.salvage_adt - 1.5))
    with pytest.raises(InputError, match="salvage_adt is the same in every draw"):
        import_posterior(path, cohort_folder, tmp_path / "model", "identity", 5)
