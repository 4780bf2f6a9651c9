"""Validating a model on a cohort: predictions from the gate, measures from `models`."""
