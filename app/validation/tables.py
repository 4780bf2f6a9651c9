"""A validation as tables of text, for the terminal and the report alike."""

from collections.abc import Mapping, Sequence

from app.validation.run import Validation
from models.interval import Interval
from models.validation.results import Group, Landmark, Scores

Table = tuple[list[str], list[list[str]]]
MODEL_NAMES = {
    "joint": "Joint model",
    "baseline_cox": "Baseline Cox",
    "landmark_cox": "Landmark Cox",
}
WAYS = {
    "weight": "Censor and weight",
    "censor": "Censor at ADT",
    "event": "Count ADT as an event",
    "ignore": "Ignore ADT",
}
ASSUMES = "Its risks assume no salvage ADT, and no death from another cause first."
_SCORES = ["AUC", "Brier score", "Observed / expected", "Calibration slope"]


def shown(interval: Interval | None, style: str = ".3f") -> str:
    """Write an estimate with its interval."""
    return "too few" if interval is None else format(interval, style)


def headline(validation: Validation, found: Landmark) -> str:
    """Say who was scored at a landmark."""
    return (
        f"{found.patients:,} of the {found.at_risk:,} men at risk at year {found.landmark_years:g} "
        f"got a risk, and {found.events} had an event in the next {validation.horizon_years:g} "
        f"years. The 95% PSA band held {shown(found.psa_band_coverage, '.1%')} of their later "
        f"tests. Salvage ADT: {WAYS[validation.salvage_adt]}."
    )


def models(found: Landmark) -> Table:
    """List each model's scores."""
    return _scores("Model", {MODEL_NAMES[name]: s for name, s in found.models.items()})


def by_salvage_adt(found: Landmark) -> Table:
    """List the joint model's scores under each way of treating salvage ADT."""
    return _scores("Salvage ADT", {WAYS[way]: s for way, s in found.by_salvage_adt.items()})


def subgroups(found: Landmark) -> Table:
    """List the joint model's scores by stage and by grade."""
    named = {f"{s.name} ({s.patients:,}; {s.events})": s for s in found.subgroups}
    return _scores("Men; events", named)


def subgroup_bands(found: Landmark) -> Table:
    """List the PSA band's coverage by stage and by grade."""
    rows = [[s.name, shown(s.psa_band_coverage, ".1%")] for s in found.subgroups]
    return ["Men", "Later tests inside the 95% band"], rows


def differences(found: Landmark) -> Table:
    """List the joint model's lead over each rival."""
    rows = [
        [MODEL_NAMES[name], shown(gap.auc, "+.3f"), shown(gap.brier, "+.4f")]
        for name, gap in found.differences.items()
    ]
    return ["Joint model less", "AUC (higher is better)", "Brier score (lower is better)"], rows


def groups(title: str, found: Sequence[Group]) -> Table:
    """List groups' predicted and observed risks."""
    rows = [
        [
            group.name,
            f"{group.patients:,}",
            str(group.events),
            str(group.started_adt),
            "none" if group.predicted is None else f"{group.predicted:.1%}",
            shown(group.observed, ".1%"),
        ]
        for group in found
    ]
    return [
        title,
        "Men",
        "Events",
        "Started ADT",
        "Mean predicted",
        "Observed (Kaplan-Meier)",
    ], rows


def _scores(title: str, named: Mapping[str, Scores]) -> Table:
    rows = [
        [
            name,
            shown(s.auc),
            shown(s.brier),
            shown(s.observed_expected, ".2f"),
            shown(s.calibration_slope, ".2f"),
        ]
        for name, s in named.items()
    ]
    return [title, *_SCORES], rows
