"""Measurements too slow or too noisy for the tests. Run each with `python -m`."""
