"""Simulated chemotherapy with the design of EURAMOS-1, where toxicity and dose feed back.

A hidden sensitivity to the drugs raises both toxicity and the chance of a good response. Toxicity
prompts cuts and delays, which ease the next cycle's toxicity. The sensitivity enters the response
through a normal copula, so the marginal structural model holds exactly, with `TRUTH`.
"""

import numpy as np
from scipy.special import expit, ndtr, softmax

from models.dose_delay.courses import Courses
from models.variables import Variable

TRUTH = {"intercept": float(np.log(1.3)), "dose": float(np.log(1.4)), "delay": float(np.log(0.6))}
"""Log odds ratios near the published estimates."""
TOXICITIES = ("reaction", "infection", "laboratory", "myelotoxicity")
_GRADE_CUTS = (-0.5, 0.3, 1.0, 1.8)
_ON_CUT, _ON_DELAY = np.array([0.1, 0.1, 0.25, 0.15]), np.array([0.05, 0.2, 0.1, 0.25])
_TIE_TO_RESPONSE = 0.7


def simulate_courses(patients: int, seed: int, cycles: int = 2, extra: bool = False) -> Courses:
    """Draw courses. With `extra`, patients with little toxicity may get an extra dose."""
    rng = np.random.default_rng(seed)
    sensitivity = rng.normal(size=patients)
    age, male = np.clip(rng.gamma(7, 2.3, patients).round(), 4, 40), rng.random(patients) < 0.58
    dose, delay = np.zeros((2, patients, cycles), int)
    grades = np.zeros((len(TOXICITIES), patients, cycles))
    cut = late = np.zeros(patients, int)
    for k in range(cycles):
        burden = 0.7 * sensitivity + 0.02 * (age - 16) - 0.5 * cut - 0.3 * late
        noise = 0.7 * rng.normal(size=(len(TOXICITIES), patients))
        grades[..., k] = np.searchsorted(_GRADE_CUTS, burden + noise)
        toxicity = _ON_CUT @ grades[..., k]
        cutting = -2.2 + toxicity + 0.02 * (age - 16) + 0.5 * (cut == 1)
        adding = -1.8 - 0.6 * toxicity if extra else np.full(patients, -np.inf)
        chances = softmax([adding, np.zeros(patients), cutting], axis=0)
        cut = dose[:, k] = (rng.random(patients) > chances.cumsum(axis=0)[:2]).sum(axis=0) - 1
        delaying = -1.8 + _ON_DELAY @ grades[..., k] - 0.2 * male + 0.3 * (cut == 1) + 0.4 * late
        late = delay[:, k] = 1 * (rng.random(patients) < expit(delaying))
    luck = np.sqrt(1 - _TIE_TO_RESPONSE**2) * rng.normal(size=patients)
    linear = TRUTH["intercept"] + TRUTH["dose"] * dose.sum(1) + TRUTH["delay"] * delay.sum(1)
    good = ndtr(luck - _TIE_TO_RESPONSE * sensitivity) < expit(linear)
    patient, cycle = np.divmod(np.arange(patients * cycles), cycles)
    confounders = (
        *(Variable(name, grade.ravel()) for name, grade in zip(TOXICITIES, grades, strict=True)),
        Variable("age", age[patient]),
        Variable("sex", 1.0 * male[patient], ("female", "male")),
    )
    return Courses(patient, cycle, dose.ravel(), delay.ravel(), confounders, 1.0 * good)
