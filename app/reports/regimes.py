"""The regime report, and the table and findings that the command also prints."""

import numpy as np
from markupsafe import Markup
from matplotlib.axes import Axes

from app.prediction.regime_assumptions import assumptions
from app.reports.page import COLOURS, new_figure, render, svg
from models.regimes.results import PopulationRegime, PopulationResult

HEADERS = ("PSA, ng/mL", "RMST (95%)", "Gain on never (95%)", "Years on ADT", "ESS", "Supported")
_ESTIMATORS = {
    "augmented": "augmented inverse-probability weighting",
    "forest": "the weighted Nelson-Aalen estimator, with random-forest weights",
    "logistic": "the weighted Nelson-Aalen estimator, with pooled logistic weights",
    "none": "the Nelson-Aalen estimator with no weights, which is biased",
}


def rows(result: PopulationResult) -> list[tuple[str, ...]]:
    """Give the main table."""
    return [
        (
            _name(regime),
            f"{regime.rmst:.2f}",
            "" if regime.threshold is None else f"{regime.gain:.2f}",
            f"{regime.years_on_adt:.2f}",
            f"{regime.effective_sample_size:.0f}",
            "yes" if regime.supported else "NO",
        )
        for regime in (*result.regimes, result.never)
    ]


def findings(result: PopulationResult) -> list[str]:
    """Say in words what the data do and do not show."""
    best, tied = result.best_threshold, result.indistinguishable_from_best
    if best is not None:
        found = [f"Best for recurrence alone, leaving aside the years on ADT: {best:g} ng/mL."]
        if others := ", ".join(f"{threshold:g}" for threshold in tied if threshold != best):
            found.append(f"These cannot be told apart from it: {others}.")
    elif len(tied) > 1:
        found = ["No best threshold: the supported ones cannot be told apart."]
    else:
        found = ["No best threshold: the data support fewer than two."]
    if thin := ", ".join(_name(r) for r in (*result.regimes, result.never) if not r.supported):
        found.append(f"Too few men were treated this way to support: {thin}.")
    if not result.never.supported:
        found.append("Do not rely on the gains: they are differences from never treating.")
    return found


def report(result: PopulationResult) -> bytes:
    """Write the whole report."""
    weights = [
        (
            _name(regime),
            "" if regime.threshold is None else regime.started_near_threshold,
            f"{regime.represented:.0%}",
            *(
                cell
                for w in (regime.raw_weights, regime.truncated_weights)
                for cell in (f"{w.mean:.2f}", f"{w.largest:.1f}", f"{w.effective_sample_size:.0f}")
            ),
        )
        for regime in (*result.regimes, result.never)
    ]
    return render(
        "reports/regimes.html",
        title="When to start salvage ADT",
        simulated=result.marked_simulated,
        result=result,
        estimator=_ESTIMATORS[result.estimator],
        findings=findings(result),
        assumptions=assumptions(result),
        headers=HEADERS,
        rows=rows(result),
        weight_rows=weights,
        rmst_figure=_rmst_figure(result),
        survival_figure=_survival_figure(result),
        weight_figure=_weight_figure(result),
    )


def _name(regime: PopulationRegime) -> str:
    return "never" if regime.threshold is None else f"{regime.threshold:g}"


def _threshold_axis(panel: Axes, result: PopulationResult, label: str) -> None:
    thresholds = result.thresholds
    ticks = thresholds[:: -(-len(thresholds) // 7)]
    panel.set(xscale="log", xlabel="Threshold (ng/mL)", ylabel=label)
    panel.set_xticks(ticks, [f"{tick:g}" for tick in ticks])
    panel.minorticks_off()


def _rmst_figure(result: PopulationResult) -> Markup:
    figure, (left, right) = new_figure(2)
    x, supported = np.array(result.thresholds), np.array([r.supported for r in result.regimes])
    rmst, lower, upper = np.array([list(dict(r.rmst).values()) for r in result.regimes]).T
    on_adt = np.array([regime.years_on_adt for regime in result.regimes])
    left.vlines(x, lower, upper, color="#9cc3da", linewidth=3)
    left.axhline(result.never.rmst.estimate, color=COLOURS[1], linestyle="--", label="Never treat")
    for panel, values, label in ((left, rmst, "RMST (years)"), (right, on_adt, "Years on ADT")):
        panel.plot(x[supported], values[supported], "o", color=COLOURS[0])
        if not supported.all():
            panel.plot(x[~supported], values[~supported], "x", color="grey", label="Not supported")
        _threshold_axis(panel, result, label)
    right.set_ylim(bottom=0)
    left.legend(frameon=False)
    return svg(figure, "Recurrence-free years, and years on ADT, under each threshold")


def _survival_figure(result: PopulationResult) -> Markup:
    figure, (panel,) = new_figure()
    choice = [regime for regime in result.regimes if regime.supported] or result.regimes
    shown = [choice[i] for i in np.unique(np.linspace(0, len(choice) - 1, 4).round().astype(int))]
    for regime in (*shown, result.never):
        never = regime.threshold is None
        label = "Never treat" if never else f"{_name(regime)} ng/mL"
        label += "" if regime.supported else " (not supported)"
        panel.plot(result.curve_years, regime.survival, "--" if never else "-", label=label)
    panel.set(xlabel="Years since radiotherapy", ylabel="Free of clinical recurrence")
    panel.legend(frameon=False)
    return svg(figure, "The share of men free of recurrence over time, under several thresholds")


def _weight_figure(result: PopulationResult) -> Markup:
    figure, (left, right) = new_figure(2)
    for label, weights in (
        ("Raw", [regime.raw_weights for regime in result.regimes]),
        ("Truncated", [regime.truncated_weights for regime in result.regimes]),
    ):
        left.plot(result.thresholds, [w.effective_sample_size for w in weights], ".-", label=label)
        right.plot(result.thresholds, np.array([w.largest for w in weights]), ".-")
    _threshold_axis(left, result, "Effective sample size")
    _threshold_axis(right, result, "Largest weight")
    for panel in (left, right):
        panel.set_ylim(bottom=0)
    left.legend(frameon=False)
    return svg(figure, "Effective sample size and the largest weight under each threshold")
