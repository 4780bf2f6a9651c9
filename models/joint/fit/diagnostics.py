"""The estimates of a run of the sampler, with R-hat and effective sample sizes."""

import arviz
import numpy as np
import xarray

from models.arrays import Floats
from models.joint.draws import Draws, scalars
from models.joint.header import Diagnostics, Estimate
from models.joint.specification import Specification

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
