"""Prediction for a new man from stored draws, in NumPy."""
