"""Measurements too slow or too noisy for the tests. Run each with `python -m`."""

import app  # noqa: F401  It sets the number of BLAS threads, before NumPy is imported.
