"""Running nutpie until the posterior has converged, or giving up clearly."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import nutpie
import pytensor

from models.arrays import Floats
from models.errors import ConvergenceError
from models.joint.convergence import MIN_ESS, divergent, faults
from models.joint.draws import Draws
from models.joint.fit import pymc_model
from models.joint.fit.compiling import Compiled, for_nutpie
from models.joint.fit.design import Design
from models.joint.fit.diagnostics import diagnose
from models.joint.fit.effects_prior import own_variables
from models.joint.fit.options import Sampling
from models.joint.header import Diagnostics, Estimate

_REPORT_SECONDS = 10
_LARGE_COHORT = 10_000


@dataclass(frozen=True)
class _Steps:
    """NUTS tunes its step to an acceptance rate, and takes fewer than 2^`depth` for a draw."""

    acceptance: float
    depth: int


_USUAL, _DEEPEST = _Steps(0.8, 7), 10
_LONG_AND_FEW = _Steps(0.65, 5)
"""In a large cohort 31 usual steps fall just short of a U-turn, so that every draw would take 63.
Its posterior is nearly normal, where longer steps are safe."""


@dataclass(frozen=True)
class Posterior:
    """Every draw of a run that converged."""

    draws: Draws
    estimates: dict[str, Estimate]
    diagnostics: Diagnostics


def sample_posterior(
    design: Design, salvage_prior: tuple[float, float], plan: Sampling, say: Callable[[str], None]
) -> Posterior:
    """Sample, and while the run falls short, sample on until there are twice as many draws.

    nutpie cannot resume, so each chain is lengthened by a new run with its own tuning. Runs that
    diverged are thrown away, and those after them take smaller steps.
    """
    say("Compiling the model")
    names = (*pymc_model.REPORTED, *own_variables(design))
    # Only Numba's code runs in the sampler. Without this, PyTensor also calls a C++ compiler.
    with pytensor.config.change_flags(cxx="", mode="FAST_COMPILE", numba__fastmath=False):
        compiled = for_nutpie(pymc_model.build(design, salvage_prior), names, pymc_model.UNPILOTED)
    runs: list[dict[str, Floats]] = []
    steps = _LONG_AND_FEW if len(design.x) > _LARGE_COHORT else _USUAL
    for attempt in range(plan.attempts):
        more = sum(run["diverging"].shape[1] for run in runs) or plan.draws
        say(f"Sampling {plan.chains} chains of {more} {'more draws' if runs else 'draws'}")
        runs.append(
            _run(compiled, replace(plan, draws=more, seed=plan.seed * 1000 + attempt), steps, say)
        )
        chains = {name: np.concatenate([run[name] for run in runs], axis=1) for name in runs[0]}
        sampled = {name: np.concatenate(values) for name, values in chains.items()}
        draws = pymc_model.to_draws(design, sampled)
        estimates, diagnostics = diagnose(
            design.specification,
            draws,
            chains=plan.chains,
            divergences=int(chains["diverging"].sum()),
            seed=plan.seed,
            unstored={name: sampled[name] for name in names if name == "mean_bend_sd"},
        )
        shortfall = "; ".join(faults(diagnostics))
        if not shortfall:
            return Posterior(draws, estimates, diagnostics)
        say(f"After attempt {attempt + 1} of {plan.attempts}, {shortfall}")
        if divergent(diagnostics):
            runs, steps = [], _Steps(1 - (1 - steps.acceptance) / 3, _DEEPEST)
        elif diagnostics.min_ess < MIN_ESS:
            steps = replace(steps, depth=_DEEPEST)
    worst = min(estimates, key=lambda name: estimates[name].ess)
    raise ConvergenceError(
        f"The fit did not converge: {shortfall}. The slowest parameter was {worst}."
    )


def _run(
    compiled: Compiled, plan: Sampling, steps: _Steps, say: Callable[[str], None]
) -> dict[str, Floats]:
    # A blocking call would answer Ctrl-C by returning the draws so far as if they were complete.
    sampler = nutpie.sample(
        compiled.model,
        draws=plan.draws,
        tune=plan.tune,
        chains=plan.chains,
        seed=plan.seed,
        target_accept=steps.acceptance,
        maxdepth=steps.depth,
        save_warmup=False,
        progress_bar=plan.progress_bar,
        blocking=False,
    )
    started = time.monotonic()
    while True:
        try:
            trace = sampler.wait(timeout=_REPORT_SECONDS)
        except TimeoutError:
            if not plan.progress_bar:
                say(f"Still sampling after {time.monotonic() - started:.0f} s")
        else:
            return compiled.draws(trace) | {"diverging": trace.sample_stats["diverging"].values}
