"""Risk groups before treatment, and the wider groups that stand in when one is too thin."""

from typing import Literal

import numpy as np

from models.arrays import Ints
from models.cohort.records import Baseline, Patients

RiskGroup = Literal["low", "intermediate", "high"]
Group = Literal["low", "intermediate", "high", "low_or_intermediate", "intermediate_or_high", "all"]

RISK_GROUPS: tuple[RiskGroup, ...] = ("low", "intermediate", "high")
MEMBERS: dict[Group, tuple[int, ...]] = {
    "low": (0,),
    "intermediate": (1,),
    "high": (2,),
    "low_or_intermediate": (0, 1),
    "intermediate_or_high": (1, 2),
    "all": (0, 1, 2),
}
WIDENING: dict[RiskGroup, tuple[Group, ...]] = {
    "low": ("low", "low_or_intermediate", "all"),
    "intermediate": ("intermediate", "all"),
    "high": ("high", "intermediate_or_high", "all"),
}


def risk_level(men: Patients | Baseline) -> Ints:
    """Give places in `RISK_GROUPS`. T2 does not count, since its substage is not kept.

    High is a PSA over 20, Gleason 8-10 or T3-4; intermediate a PSA from 10 or Gleason 7.
    """
    psa = men.psa if isinstance(men, Baseline) else men.baseline_psa
    high = (psa > 20) | (men.gleason >= 8) | (men.t_stage >= 3)
    return np.where(high, 2, np.where((psa >= 10) | (men.gleason == 7), 1, 0))
