"""From a cohort to a fitted model."""

from collections.abc import Callable
from typing import Any

import numpy as np

from models.cohort.covariates import CODING, CORE
from models.cohort.records import Cohort
from models.errors import InputError
from models.joint.draws import Draws
from models.joint.fit.design import lay_out, like_with_like
from models.joint.fit.options import FitOptions
from models.joint.fit.training import describe
from models.joint.header import SMALLEST_GROUP, Header, Training, TrainingData
from models.joint.model import JointModel
from models.joint.specification import Specification
from models.joint.trajectory import TRAJECTORIES

STORED_DRAWS = 500
HAZARD_STEPS = (1.0, 2.0, 3.0, 4.0, 6.0, 8.0, 10.0, 14.0)
"""A fixed grid, since steps at quantiles of the recurrence times would be real men's dates."""
FEWEST_MEN_WITH_A_TREND = 30


def obstacles(cohort: Cohort) -> list[str]:
    """List the reasons why a cohort's complete men are too few to fit."""
    complete, found = cohort.patients.complete, []
    recurrences = int((cohort.patients.recurred & complete).sum())
    if recurrences < SMALLEST_GROUP:
        found.append(
            f"The cohort has {recurrences or 'no'} recurrences (events) among men with complete "
            f"data; a fit needs at least {SMALLEST_GROUP}."
        )
    with_trend = int(((np.diff(cohort.first_test) >= 3) & complete).sum())
    if with_trend < FEWEST_MEN_WITH_A_TREND:
        found.append(
            f"A fit needs at least {FEWEST_MEN_WITH_A_TREND} men with complete data and three or "
            f"more usable PSAs; the cohort has {with_trend}."
        )
    return found


def usable_men(cohort: Cohort, training_data: TrainingData) -> tuple[Cohort, Training]:
    """Give the complete men and their description, or raise `InputError` if they will not do."""
    cohort.check_counts_as(training_data)
    if reasons := obstacles(cohort):
        raise InputError(" ".join(reasons))
    men = cohort.where(cohort.patients.complete)
    return men, describe(men, dropped_incomplete=len(cohort) - len(men))


def stored_model(draws: Draws, specification: Specification, **facts: Any) -> JointModel:
    """Thin the draws, and put them under a header with the other facts that it needs."""
    coding = {name: CODING[name] for name in specification.covariates}
    header = Header(specification=specification, covariate_coding=coding, **facts)
    kept = np.linspace(0, len(draws), min(STORED_DRAWS, len(draws)), endpoint=False).astype(int)
    return JointModel(header, draws.take(kept))


def fit(
    cohort: Cohort, options: FitOptions, say: Callable[[str], None] = lambda _: None
) -> JointModel:
    """Fit the joint model, or raise `InputError` or `ConvergenceError`. `say` hears of progress."""
    if (lacking := (~cohort.patients.complete).sum()) and not options.drop_incomplete:
        raise InputError(f"{lacking} men lack a value that the fit needs.")
    cohort, training = usable_men(cohort, options.training_data)
    specification = Specification(
        trajectory=TRAJECTORIES[options.trajectory],
        covariates=CORE if training.eqd2_gy is None else (*CORE, "dose"),
        error_df=options.error_df,
        level_link=options.level_link,
        hazard_steps=tuple(step for step in HAZARD_STEPS if step + 1 <= training.followup_years),
    )

    # PyMC takes seconds to import, and bad input should be refused before that.
    from models.joint.fit.pymc_model import PUBLISHED_SALVAGE_PRIOR, WEAK_SALVAGE_PRIOR
    from models.joint.fit.sampling import sample_posterior

    own_effect = training.salvage_effect_from == "cohort"
    salvage_prior = WEAK_SALVAGE_PRIOR if own_effect else PUBLISHED_SALVAGE_PRIOR
    design = lay_out(specification, like_with_like(specification, cohort))
    posterior = sample_posterior(design, salvage_prior, options.sampling, say)
    return stored_model(
        posterior.draws,
        specification,
        name=options.name,
        training_data=options.training_data,
        population=cohort.population,
        training=training,
        diagnostics=posterior.diagnostics,
        parameters=posterior.estimates,
    )
