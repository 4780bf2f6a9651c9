"""Fitting the joint model to a cohort. The only package that imports PyMC."""
