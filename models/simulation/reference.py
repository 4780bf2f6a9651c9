"""The true parameters of the reference cohort.

The PSA model and the hazard ratios come from Ferrer et al. 2016, Statistics in Medicine 35:3933,
Table 3. docs/methods.md says which values are published, which inferred and which assumed.
"""

from dataclasses import dataclass, replace

import numpy as np

from models.cohort.covariates import CORE
from models.joint.draws import Draws, scalars
from models.joint.specification import Specification

# Columns: intercept, log baseline PSA, T2, T3-4, Gleason 7, Gleason 8-10.
_PUBLISHED_MEAN = np.array(
    [
        [-0.26, 0.80, 0.00, 0.00, 0.00, 0.00],
        [0.70, 0.89, 0.38, 0.47, 0.00, 0.00],
        [-0.19, 0.19, 0.14, 0.26, 0.07, 0.22],
    ]
)
_PUBLISHED_COVARIANCE = np.array([[0.37, 0.35, 0.01], [0.35, 1.70, 0.25], [0.01, 0.25, 0.14]])
# The table's early fall has the exponent -1.2, which is 0.0714 + 0.9863 f(t) - 0.00627 t in ours.
_TO_OUR_BASIS = np.array([[1, 0.0714, 0], [0, 0.9863, 0], [0, -0.00627, 1]])

T_STAGE_SHARES = {1: 0.33, 2: 0.59, 3: 0.07, 4: 0.01}
GLEASON_SHARES = {6: 0.50, 7: 0.37, 8: 0.08, 9: 0.04, 10: 0.01}
DOSES_GY = (64, 66, 68, 70, 72, 74, 76, 78, 80)


@dataclass(frozen=True)
class Truth:
    """The joint model that a cohort is drawn from, as a single draw."""

    specification: Specification
    parameters: Draws

    def named(self, fitted: Specification) -> dict[str, float]:
        """Give the true value of each parameter of a model that was fitted to such a cohort."""
        step = self.specification.step_of(np.array([0, *fitted.hazard_steps]) + 1e-6)
        baseline = self.parameters.log_baseline_hazard[:, step]
        parameters = replace(self.parameters, log_baseline_hazard=baseline)
        return {name: float(value[0]) for name, value in scalars(fitted, parameters)}


def reference_truth(dose_effect: float | None = None) -> Truth:
    """Give the reference parameters, with a log hazard ratio for each 10 Gy if one is given."""
    mean, hazard, covariates = _TO_OUR_BASIS @ _PUBLISHED_MEAN, [0.0, 0.9, 0.9, 0.45, 0.45], CORE
    if dose_effect is not None:
        mean, covariates = np.pad(mean, ((0, 0), (0, 1))), (*CORE, "dose")
        hazard.append(dose_effect)
    parameters = Draws(
        effects_mean=mean[None],
        effects_covariance=(_TO_OUR_BASIS @ _PUBLISHED_COVARIANCE @ _TO_OUR_BASIS.T)[None],
        error_scale=np.array([0.21]),
        log_baseline_hazard=np.array([[-7.74, -6.84, -5.94]]),
        hazard_covariates=np.array([hazard]),
        psa_level=np.array([0.39]),
        psa_slope=np.array([2.65]),
        salvage_adt=np.log([0.24]),
    )
    return Truth(Specification(covariates=covariates, hazard_steps=(2, 4)), parameters)
