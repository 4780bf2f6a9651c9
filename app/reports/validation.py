"""The HTML report of `psacast validate`."""

import numpy as np
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from app.reports.hazard import band
from app.reports.page import COLOURS, new_figure, new_grid, render, svg
from app.validation import tables
from app.validation.run import Validation
from models.validation.results import Landmark


def validation_report(validation: Validation) -> bytes:
    """Write the report."""
    return render(
        "reports/validation.html",
        title=f"Validation of {validation.model.name}",
        simulated=validation.data == "simulated",
        validation=validation,
        tables=tables,
        calibration=_calibration,
        decision=_decision,
        departures=_departures,
    )


def _calibration(found: Landmark, horizon: float) -> Markup:
    figure, (by_time, by_risk) = new_figure(2)
    for group, colour in zip(found.risk_groups, COLOURS, strict=False):
        if group.observed and group.predicted is not None:
            times = np.linspace(0, horizon, len(group.observed_by_time) + 1)
            by_time.plot(times, [0, *group.observed_by_time], color=colour, label=group.name)
            by_time.plot(horizon, group.predicted, "o", color=colour, markerfacecolor="white")
    by_time.set(xlabel=f"Years from year {found.landmark_years:g}", ylabel="Observed risk")
    by_time.legend(title="Predicted risk", frameon=False)

    points = [
        (g.predicted, g.observed)
        for g in found.calibration_curve
        if g.observed and g.predicted is not None
    ]
    top = 1.05 * max((max(x, y.upper) for x, y in points), default=1)
    by_risk.plot([0, top], [0, top], "--", color=COLOURS[4], linewidth=1)
    by_risk.plot([x for x, _ in points], [y.estimate for _, y in points], "o-", color=COLOURS[0])
    for x, y in points:
        by_risk.vlines(x, y.lower, y.upper, color=COLOURS[0], linewidth=1)
    by_risk.set(xlabel="Predicted risk", ylabel="Observed risk")
    _percent(by_risk, by_time)
    return svg(figure, f"Observed against predicted risk from year {found.landmark_years:g}")


def _departures(found: Landmark) -> Markup:
    groups = found.hazard_departures
    figure, panels = new_grid(len(groups), 4, height=2.1, sharex=True, sharey=True)
    for panel, group in zip(panels, groups, strict=True):
        band(panel, group.log_ratio)
        counts = f"{group.observed:.0f} seen, {group.expected:.0f} expected"
        panel.set_title(f"{group.name}\n{counts}", fontsize=9)
    for lowest in panels[-4:]:
        lowest.tick_params(labelbottom=True)
    figure.supxlabel(f"Years from year {found.landmark_years:g}", fontsize=10)
    figure.supylabel("Log of observed / predicted hazard", fontsize=10)
    return svg(figure, f"Observed over predicted hazard from year {found.landmark_years:g}")


def _decision(found: Landmark) -> Markup:
    figure, (panel,) = new_figure(height=3.2)
    names, highest = tables.MODEL_NAMES | {"everybody": "Act on everybody"}, 0.01
    for rule, style in zip(
        found.decision_curve[0].net_benefit, ("-", "--", "-.", ":"), strict=False
    ):
        known = [(p.threshold, p.net_benefit[rule]) for p in found.decision_curve]
        rows = [(t, b.estimate, b.lower, b.upper) for t, b in known if b]
        x, benefit, lower, upper = np.reshape(rows, (-1, 4)).T
        panel.plot(x, benefit, style, label=names[rule])
        highest = max(highest, upper.max(initial=0))
        if rule == "joint":
            panel.fill_between(x, lower, upper, color=COLOURS[0], alpha=0.15, linewidth=0)
    panel.axhline(0, color=COLOURS[4], linewidth=1, label="Act on nobody")
    panel.set(
        xlabel="Risk at which one would act",
        ylabel="Net benefit",
        ylim=(-0.15 * highest, 1.05 * highest),
    )
    panel.legend(frameon=False)
    _percent(panel)
    return svg(figure, f"Decision curves from year {found.landmark_years:g}")


def _percent(both: Axes, *vertical: Axes) -> None:
    for axis in (both.xaxis, both.yaxis, *(panel.yaxis for panel in vertical)):
        axis.set_major_formatter(PercentFormatter(1))
