"""`psacast fit`."""

import sys
import warnings
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from app.cli.cohort_input import checked_cohort, complete_men
from app.cli.files import check_outputs
from app.cli.new_model import deliver
from app.cli.options import (
    AsJson,
    CohortPath,
    DateOrderChoice,
    DropIncomplete,
    Force,
    ModelName,
    ModelOut,
    PopulationChoice,
    Seed,
    TrainingData,
)
from app.cli.output import print_table, say

if TYPE_CHECKING:
    from app.prediction.served import ModelCard
    from models.cohort.records import Cohort
    from models.joint.model import JointModel


def fit(
    cohort: CohortPath,
    out: ModelOut,
    name: ModelName = "Joint model",
    training_data: TrainingData = "simulated",
    trajectory: Annotated[
        Literal["parametric", "spline", "takeoff"] | None,
        typer.Option(
            help="The shape of log PSA over time. Default: parametric, or spline for men who had "
            "hormones with their radiotherapy."
        ),
    ] = None,
    level_link: Annotated[
        Literal["identity", "logistic"], typer.Option(help="How the PSA level enters the hazard.")
    ] = "identity",
    error_df: Annotated[
        float, typer.Option(min=3, max=30, help="Degrees of freedom of the t errors.")
    ] = 5,
    drop_incomplete: DropIncomplete = False,
    regimes: Annotated[
        bool, typer.Option(help="Also compare thresholds for salvage ADT, and store the results.")
    ] = True,
    chains: Annotated[int, typer.Option(min=2, max=16, help="Markov chains.")] = 2,
    draws: Annotated[
        int, typer.Option(min=10, help="For each chain; doubled until the fit converges.")
    ] = 1000,
    tune: Annotated[int, typer.Option(min=10, help="Tuning steps for each chain.")] = 200,
    attempts: Annotated[int, typer.Option(min=1, max=8, help="Runs before giving up.")] = 4,
    population: PopulationChoice = None,
    date_order: DateOrderChoice = None,
    seed: Seed = 0,
    force: Force = False,
    as_json: AsJson = False,
) -> None:
    """Fit the joint model to a cohort, and write a model file if the fit converges."""
    from models.death.fitting import with_mortality
    from models.joint.fit import fitting
    from models.joint.fit.options import FitOptions, Sampling

    read = checked_cohort(cohort, population, date_order, drop_incomplete)
    men, facts = complete_men(read, cohort)
    check_outputs(out, inputs=[cohort], force=force)
    say(f"Fitting {len(men)} men")

    # ArviZ 0.x announces its successor on import, which is nothing that our users can act on.
    warnings.filterwarnings("ignore", category=FutureWarning, module="arviz")
    sampling = Sampling(chains, tune, draws, attempts, seed, progress_bar=sys.stderr.isatty())
    hormones = read.cohort.population == "radiotherapy_with_adt"
    trajectory = trajectory or ("spline" if hormones else "parametric")
    options = FitOptions(
        name, training_data, level_link, error_df, drop_incomplete, sampling, trajectory
    )
    model = fitting.fit(read.cohort, options, say)
    model = with_mortality(model, read.cohort.patients)
    no_regimes = None if regimes else "--no-regimes was given."
    if regimes:
        model, no_regimes = _with_regimes(model, men, seed)
    deliver(
        model, out, facts | {"why_no_regimes": no_regimes}, as_json=as_json, describe=_print_card
    )


def _with_regimes(
    model: "JointModel", cohort: "Cohort", seed: int
) -> tuple["JointModel", str | None]:
    """Add regime results, or say why there can be none."""
    from models.regimes.estimate import Analysis
    from models.regimes.plan import Plan, TooFewError

    say("Comparing thresholds for salvage ADT")
    try:
        analysis = Analysis(cohort, Plan(seed=seed), shorten=True)
    except TooFewError as reason:
        say(f"The model has no regime results. {reason}")
        return model, str(reason)
    return replace(model, regimes=analysis.results()), None


def _print_card(card: "ModelCard") -> None:
    print_table(
        ["Parameter", "Mean", "2.5%", "97.5%", "ESS", "R-hat"],
        (
            (
                name,
                f"{e.mean:.3f}",
                f"{e.lower:.3f}",
                f"{e.upper:.3f}",
                f"{e.ess:.0f}",
                f"{e.r_hat:.3f}",
            )
            for name, e in card.parameters.items()
        ),
    )
    run = card.diagnostics
    print(
        f"Converged: largest R-hat {run.max_r_hat:.3f}, smallest ESS {run.min_ess:.0f}, "
        f"{run.divergences} divergences in {run.chains} chains of {run.draws_per_chain} draws."
    )
    print(f"Covariates: {', '.join(card.specification.covariates)}.")
    if card.mortality:
        print(f"Death from other causes was fitted by age, to {card.mortality.deaths} deaths.")
    if card.training.unused_columns:
        print(f"Columns that this model does not use: {', '.join(card.training.unused_columns)}.")
    if card.training.salvage_effect_from == "published":
        print("Fewer than 11 men had salvage ADT, so its effect rests on the published estimate.")
