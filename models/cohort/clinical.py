"""Clinical conventions: units of time, the PSA scale, and dose conversion."""

import numpy as np

from models.arrays import Floats

DAYS_PER_YEAR = 365.25
PSA_OFFSET = 0.1
ZERO_PSA_LIMIT = 0.1
"""A reported PSA of 0 means "below this limit"."""
PHOENIX_RISE = 2.0
PSA_TOLERANCE = 1e-9
"""Lets 2.3 - 0.3 count as a rise of 2."""


def log_psa(psa: Floats) -> Floats:
    """Move PSA in ng/mL to the model's scale, log(PSA + 0.1)."""
    return np.asarray(np.log(psa + PSA_OFFSET))


def psa_from_log(level: Floats) -> Floats:
    """Move a level on the model's scale back to ng/mL, floored at 0."""
    return np.maximum(np.exp(level, dtype=np.float64) - PSA_OFFSET, 0.0)


def eqd2(dose_gy: float, fractions: float | None) -> float:
    """Give the equivalent dose in 2 Gy fractions, D (d + 1.5) / 3.5, for fractions of d Gy."""
    if fractions is None:
        return dose_gy
    return dose_gy * (dose_gy / fractions + 1.5) / 3.5
