"""Inverse-probability weights for treatment and for loss to follow-up."""
