"""The figures in the report of `psacast dose-delay`."""

import numpy as np
from markupsafe import Markup
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter, StrMethodFormatter

from app.reports.page import COLOURS, new_figure, new_grid, plain, svg
from models.arrays import Floats
from models.dose_delay.courses import Courses, Delivery
from models.dose_delay.results import Effects

FORMS = {"sequential": "Sequential weights", "joint": "Joint weights", "none": "Unweighted"}


def odds_ratios(effects: Effects) -> Markup:
    """Draw each odds ratio under each form of weights."""
    figure, panels = new_figure(2, height=2, sharex=True, sharey=True)
    for axes, term, title in zip(panels, ("dose", "delay"), ("Dose cut", "Delay"), strict=True):
        for row, (form, fit) in enumerate(effects.by_weights.items()):
            colour = COLOURS[1 if form == "none" else 0]
            axes.plot([fit[term].lower, fit[term].upper], [row, row], color=colour)
            axes.plot(fit[term].estimate, row, "o", color=colour)
        axes.axvline(1, color=COLOURS[4], linewidth=0.8)
        axes.set(title=title, xscale="log", xlabel="Odds ratio", ylim=(2.5, -0.5))
        axes.set_yticks(range(3), [FORMS[form] for form in effects.by_weights])
        _plain_log(axes.xaxis)
    return svg(figure, "Odds ratios of a dose cut and of a delay, weighted and not")


def weights(courses: Courses, weight: Floats) -> Markup:
    """Draw the weights up to each cycle, with whiskers to the smallest and largest."""
    figure, (axes,) = new_figure(height=2.8)
    by_cycle = [weight[rows] for rows in courses.rows_by_cycle]
    axes.axhline(1, color=COLOURS[4], linewidth=0.8, zorder=1)
    axes.boxplot(
        by_cycle,
        whis=(0, 100),
        positions=_numbers(courses),
        patch_artist=True,
        boxprops={"facecolor": "#e3eef3", "edgecolor": COLOURS[0]},
        medianprops={"color": COLOURS[0], "linewidth": 2},
        showfliers=False,
    )
    axes.set(yscale="log", xlabel="Up to and including cycle", ylabel="Stabilised weight")
    _plain_log(axes.yaxis)
    return svg(figure, "Box plots of the weights by cycle")


def balance(effects: Effects) -> Markup:
    """Draw each confounder's imbalance in every cycle, before and after weighting."""
    exposures = list(dict.fromkeys(row.exposure for row in effects.balance))
    names = list(dict.fromkeys(row.confounder for row in effects.balance))
    height = 1.5 + 0.3 * len(names)
    figure, panels = new_figure(len(exposures), height=height, sharex=True, sharey=True)
    for axes, exposure in zip(panels, exposures, strict=True):
        rows = [row for row in effects.balance if row.exposure == exposure]
        at = [names.index(row.confounder) for row in rows]
        axes.axvspan(-0.1, 0.1, color=COLOURS[2], alpha=0.12, linewidth=0)
        axes.plot([row.unweighted for row in rows], at, "x", color=COLOURS[1], label="Unweighted")
        axes.plot([row.weighted for row in rows], at, "o", color=COLOURS[0], label="Weighted")
        axes.set(title=exposure.capitalize(), xlabel="Difference, in SDs")
    panels[0].set_yticks(range(len(names)), map(plain, names))
    panels[0].invert_yaxis()
    handles, labels = panels[0].get_legend_handles_labels()
    figure.legend(handles, labels, loc="outside lower center", ncols=2, frameon=False)
    return svg(figure, "Balance of the confounders before and after weighting")


def confounders(courses: Courses) -> Markup:
    """Stack each confounder's levels by cycle."""
    figure, panels = _grid(len(courses.confounders), 2)
    for axes, variable in zip(panels, courses.confounders, strict=True):
        groups, below = variable.groups(), np.zeros(len(courses.rows_by_cycle))
        shades = colormaps["YlGnBu"](np.linspace(0.2, 0.9, len(groups)))
        for (name, mark), shade in zip(groups.items(), shades, strict=True):
            share = np.array([100 * mark[rows].mean() for rows in courses.rows_by_cycle])
            axes.bar(_numbers(courses), share, bottom=below, color=shade, label=plain(name))
            below += share
        axes.set(xlabel="Cycle", ylabel="% of patients")
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
        axes.legend(
            frameon=False, fontsize=8, loc="center left", bbox_to_anchor=(1, 0.5), reverse=True
        )
    return svg(figure, "The share of patients at each level of each confounder, by cycle")


def intensity(courses: Courses, delivery: Delivery) -> Markup:
    """Draw received dose intensity against standardised dose, cycle by cycle."""
    figure, panels = _grid(len(courses.rows_by_cycle), 3)
    both = np.column_stack([delivery.standardised_dose, delivery.intensity]).round(2)
    for axes, rows, number in zip(panels, courses.rows_by_cycle, _numbers(courses), strict=True):
        axes.axline((0, 0), slope=1, color=COLOURS[4], linewidth=0.8)
        axes.plot(*np.unique(both[rows], axis=0).T, ".", alpha=0.5, rasterized=True)
        axes.set(title=f"Cycle {number}", xlabel="Standardised dose", ylabel="Dose intensity")
    return svg(figure, "Received dose intensity against standardised dose")


def _numbers(courses: Courses) -> list[int]:
    return [courses.first_cycle + k for k in range(len(courses.rows_by_cycle))]


def _grid(count: int, widest: int) -> tuple[Figure, list[Axes]]:
    return new_grid(count, min(count, widest), height=2.6)


def _plain_log(axis: Axis) -> None:
    axis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    axis.set_major_formatter(StrMethodFormatter("{x:g}"))
    axis.set_minor_formatter(NullFormatter())
