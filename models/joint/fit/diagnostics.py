"""Whether a run of the sampler can be trusted."""

import arviz
import numpy as np
import xarray

from models.arrays import Floats
from models.joint.draws import Draws, scalars
from models.joint.header import Diagnostics, Estimate
from models.joint.specification import Specification

MAX_R_HAT = 1.01
MIN_ESS = 400
MIN_TAIL_ESS = 200
MAX_DIVERGENT_SHARE = 0.001
_NOT_MIXING = 99.0


def diagnose(
    specification: Specification,
    draws: Draws,
    *,
    chains: int,
    divergences: int,
    seed: int,
    unstored: dict[str, Floats] | None = None,
) -> tuple[dict[str, Estimate], Diagnostics]:
    """Summarise draws that are stored chain after chain, with rank-normalised R-hat and ESS."""
    named = dict(scalars(specification, draws)) | (unstored or {})
    values = np.array(list(named.values()))
    dataset = xarray.Dataset(
        {"all": (("chain", "draw", "parameter"), values.T.reshape(chains, -1, len(named)))}
    )
    r_hat = np.nan_to_num(arviz.rhat(dataset)["all"].values, nan=_NOT_MIXING, posinf=_NOT_MIXING)
    bulk = np.nan_to_num(arviz.ess(dataset, method="bulk")["all"].values)
    tail = np.nan_to_num(arviz.ess(dataset, method="tail", prob=(0.05, 0.95))["all"].values)
    lower, upper = np.quantile(values, [0.025, 0.975], axis=1)
    estimates = {
        name: Estimate(
            mean=round(values[i].mean(), 5),
            lower=round(lower[i], 5),
            upper=round(upper[i], 5),
            ess=np.floor(bulk[i]),
            r_hat=round(r_hat[i], 4),
        )
        for i, name in enumerate(named)
    }
    return estimates, Diagnostics(
        chains=chains,
        draws_per_chain=len(draws) // chains,
        seed=seed,
        divergences=divergences,
        max_r_hat=round(r_hat.max(), 4),
        min_ess=np.floor(bulk.min()),
        min_tail_ess=np.floor(tail.min()),
    )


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
