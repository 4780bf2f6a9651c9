"""The report of `psacast dose-delay`, and the tables that the command prints."""

from app.reports import dose_delay_figures as figures
from app.reports.page import render
from models.arrays import Floats
from models.dose_delay.courses import Courses, Delivery
from models.dose_delay.results import Effects

Table = tuple[list[str], list[list[str]]]
_TERMS = {
    "intercept": "Odds with no change",
    "dose": "One more dose cut",
    "delay": "One more delay",
    "cycles_fewer": "One cycle fewer",
}


def report(
    effects: Effects,
    courses: Courses,
    weight: Floats,
    delivery: Delivery | None,
    *,
    simulated: bool,
) -> bytes:
    """Write the page."""
    return render(
        "reports/dose_delay.html",
        title="The effect of dose cuts and delays",
        simulated=simulated,
        effects=effects,
        summary=summary(effects),
        odds_table=odds_table(effects),
        cycle_table=cycle_table(effects),
        balance_summary=balance_summary(effects),
        gap_table=_gap_table(effects),
        odds=figures.odds_ratios(effects),
        weights=figures.weights(courses, weight),
        balance=figures.balance(effects) if effects.balance else None,
        confounders=figures.confounders(courses),
        intensity=figures.intensity(courses, delivery) if delivery else None,
    )


def summary(effects: Effects) -> str:
    """Say what was fitted to whom."""
    dose = "a cut counts 1" + (", an extra dose -1" if effects.dose_model == 2 else "")
    text = (
        f"Model {effects.dose_model} ({dose}), with {effects.weights} weights: "
        f"{effects.patients:,} patients, of whom {effects.outcomes:,} had the outcome."
    )
    if found := effects.received_dose_intensity:
        text += (
            f" Median received dose intensity {found.median:.2f} "
            f"(quartiles {found.lower_quartile:.2f} and {found.upper_quartile:.2f})."
        )
    return text


def odds_table(effects: Effects) -> Table:
    """Set the odds ratios beside those from the other weights, and from none."""
    others = [form for form in effects.by_weights if form != effects.weights]
    fits = [effects.odds_ratios, *(effects.by_weights[form] for form in others)]
    rows = []
    for term, found in effects.odds_ratios.items():
        main, *rest = (
            f"{f[term].estimate:.2f} ({f[term].lower:.2f} to {f[term].upper:.2f})" for f in fits
        )
        p_value = f"{found.p_value:.3f}" if found.p_value >= 0.001 else "<0.001"
        rows.append([_TERMS[term], main, p_value, *rest])
    return ["Term", "Odds ratio (95% interval)", "p", *map(figures.FORMS.__getitem__, others)], rows


def cycle_table(effects: Effects) -> Table:
    """Give each cycle's exposures, and the weights up to then."""
    headers = ["Cycle", *(name.capitalize() for name in effects.cycles[0].exposures)]
    rows = [
        [
            str(cycle.cycle),
            *(f"{patients:,}" for patients in cycle.exposures.values()),
            f"{cycle.weights.mean:.2f}",
            f"{cycle.weights.largest:.1f}",
            f"{cycle.weights.effective_sample_size:,.0f}",
        ]
        for cycle in effects.cycles
    ]
    return [*headers, "Mean weight", "Largest weight", "Effective patients"], rows


def balance_summary(effects: Effects) -> str:
    """Name the largest imbalance that the weights leave."""
    if not effects.balance:
        return "Balance cannot be measured: no exposure varies among patients with the same past."
    worst = max(effects.balance, key=lambda row: abs(row.weighted))
    return (
        "The largest imbalance in a confounder is "
        f"{max(abs(row.unweighted) for row in effects.balance):.2f} SD before weighting and "
        f"{abs(worst.weighted):.2f} after ({worst.confounder}, for {worst.exposure} in cycle "
        f"{worst.cycle})."
    )


def _gap_table(effects: Effects) -> Table:
    gaps = effects.never_observed
    missing = [
        name for name in effects.cycles[0].exposures if any(name in g.exposures for g in gaps)
    ]
    rows = [
        [gap.stratum, str(gap.cycle), f"{gap.patients:,}"]
        + ["never" * (name in gap.exposures) for name in missing]
        for gap in gaps
    ]
    return ["Stratum", "Cycle", "Patients", *map(str.capitalize, missing)], rows


def gap_lines(effects: Effects) -> list[str]:
    """Name each exposure that never occurs in a cycle or stratum."""
    return [
        f"Never seen in cycle {gap.cycle} ({gap.stratum}; n = {gap.patients:,}): "
        f"{'; '.join(gap.exposures)}."
        for gap in effects.never_observed
    ] or ["Every exposure occurs in every cycle and stratum."]
