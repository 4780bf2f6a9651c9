"""The effect of salvage ADT in words and tables, for the terminal and the report alike."""

from models.cohort.summary import Summary
from models.salvage.effect import FEWEST_EVENTS, SalvageEffect

METHODS = {
    "naive": ("Naive", "none: it is confounded"),
    "two_stage": ("Two-stage", "a man's own"),
    "sequential_stratification": ("Sequential stratification", "a man's own"),
    "marginal_structural": ("Marginal structural model", "the population's"),
}
ESTIMANDS = (
    "The marginal structural model estimates the effect on a population, as a trial among the men "
    "who became candidates for ADT would. The two-stage model and sequential stratification "
    "estimate the effect on a man's own hazard. The two kinds need not agree."
)
_SOUND_MEAN_WEIGHT = 0.8
_ENOUGH_EVENTS = 25


def headline(summary: Summary) -> str:
    """Say what the estimates rest on."""
    return (
        f"Of {summary.patients:,} {'simulated ' * summary.simulated}men, {summary.salvage_adt} had "
        f"salvage ADT. There were {summary.recurrences} recurrences, "
        f"{summary.recurrences_after_salvage_adt} of them after it."
    )


def ratios(effect: SalvageEffect) -> tuple[list[str], list[list[str]]]:
    """List each method's hazard ratio."""
    rows = []
    for method, (name, estimand) in METHODS.items():
        r = getattr(effect, method)
        shown = [f"{r.hazard_ratio:.2f}", f"{r.lower:.2f} to {r.upper:.2f}"] if r else ["none", ""]
        rows.append([name, *shown, estimand])
    return ["Method", "Hazard ratio", "95% interval", "Effect estimated"], rows


def doubts(effect: SalvageEffect, summary: Summary) -> list[str]:
    """Say when not to trust the estimates."""
    found = []
    if (events := summary.recurrences_after_salvage_adt) < _ENOUGH_EVENTS:
        found.append(
            f"Only {events} recurrences followed salvage ADT. With so few, any of these estimates "
            "can be far off in either direction, and its interval too narrow."
        )
    if effect.marginal_structural is None:
        found.append(
            "There is no marginal estimate: among the candidates for ADT, it needs "
            f"{FEWEST_EVENTS} recurrences each with and without it. Under a firm PSA rule "
            "no untreated man is like a treated one, so do not rely on the other estimates."
        )
    elif (mean := effect.weights_treated.mean) < _SOUND_MEAN_WEIGHT:
        found.append(
            f"Do not rely on the marginal estimate here. The treated men's weights average "
            f"{mean:.2f} and should average about 1: some kinds of men were almost never treated, "
            "so nobody can stand in for them."
        )
    return found
