"""The HTML report of `psacast salvage-effect`."""

from markupsafe import Markup

from app.reports.page import COLOURS, new_figure, render, svg
from app.validation import salvage
from models.cohort.summary import Summary
from models.salvage.effect import SalvageEffect


def salvage_report(effect: SalvageEffect, summary: Summary) -> bytes:
    """Write the report."""
    weights = {"On ADT": effect.weights_treated, "Untreated": effect.weights_untreated}
    return render(
        "reports/salvage.html",
        title="The effect of salvage ADT on clinical recurrence",
        simulated=summary.simulated,
        headline=salvage.headline(summary),
        ratios=salvage.ratios(effect),
        doubts=salvage.doubts(effect, summary),
        estimands=salvage.ESTIMANDS,
        forest=_forest(effect),
        weights=[
            [name, f"{w.mean:.2f}", f"{w.largest:.1f}", f"{w.effective_sample_size:.0f}"]
            for name, w in weights.items()
        ],
    )


def _forest(effect: SalvageEffect) -> Markup:
    figure, (panel,) = new_figure(height=2.4)
    for row, method in enumerate(salvage.METHODS):
        ratio, colour = getattr(effect, method), COLOURS[4 if method == "naive" else 0]
        if ratio:
            panel.hlines(row, ratio.lower, ratio.upper, color=colour)
            panel.plot(ratio.hazard_ratio, row, "o", color=colour)
    panel.axvline(1, color=COLOURS[4], linestyle="--", linewidth=1)
    panel.set_yticks(range(len(salvage.METHODS)), [name for name, _ in salvage.METHODS.values()])
    panel.set(
        xscale="log", xlabel="Hazard ratio of salvage ADT", ylim=(len(salvage.METHODS) - 0.5, -0.5)
    )
    ticks = [0.05, 0.1, 0.25, 0.5, 1, 2, 4]
    panel.set_xticks(ticks, [f"{tick:g}" for tick in ticks])
    panel.minorticks_off()
    return svg(figure, "Each method's hazard ratio with its 95% interval")
