"""Whether a run of the sampler converged, judged without the libraries that fitting needs."""

import numpy as np

from models.joint.draws import scalars
from models.joint.header import Diagnostics
from models.joint.model import JointModel

MAX_R_HAT = 1.01
MIN_ESS = 400
MIN_TAIL_ESS = 200
MAX_DIVERGENT_SHARE = 0.001
_MAX_STORED_R_HAT = 1.1
"""Looser, since a file keeps few draws and they may not divide where the chains did."""


def faults(diagnostics: Diagnostics) -> list[str]:
    """List the ways in which a run falls short; none means that it converged."""
    found = []
    if diagnostics.max_r_hat > MAX_R_HAT:
        found.append(f"R-hat is {diagnostics.max_r_hat:.4f}, above {MAX_R_HAT}")
    if diagnostics.min_ess < MIN_ESS:
        found.append(f"the effective sample size is {diagnostics.min_ess:.0f}, below {MIN_ESS}")
    if diagnostics.min_tail_ess < MIN_TAIL_ESS:
        found.append(
            f"the tail effective sample size is {diagnostics.min_tail_ess:.0f}, "
            f"below {MIN_TAIL_ESS}"
        )
    if divergent(diagnostics):
        found.append(f"{diagnostics.divergences} draws diverged")
    return found


def divergent(diagnostics: Diagnostics) -> bool:
    """Tell whether more draws diverged than chance explains."""
    draws = diagnostics.chains * diagnostics.draws_per_chain
    return diagnostics.divergences > MAX_DIVERGENT_SHARE * draws


def model_faults(model: JointModel) -> list[str]:
    """Judge a model by what its header says and, since a header can say anything, by its draws.

    The draws are stored chain after chain, so their four quarters should agree:
    R-hat = sqrt(1 + variance of the quarters' means / mean of their variances).
    """
    header = model.header
    found = faults(header.diagnostics) or [
        f"{name} has R-hat {estimate.r_hat:.4f} and an effective sample size of {estimate.ess:.0f}"
        for name, estimate in header.parameters.items()
        if estimate.r_hat > MAX_R_HAT or estimate.ess < MIN_ESS
    ]
    for name, values in scalars(header.specification, model.draws):
        quarters = values[: len(values) // 4 * 4].reshape(4, -1)
        with np.errstate(all="ignore"):
            between, within = quarters.mean(axis=1).var(ddof=1), quarters.var(axis=1).mean()
        if between > (_MAX_STORED_R_HAT**2 - 1) * within:
            found.append(f"the stored draws of {name} differ between chains, or drift")
    return found
