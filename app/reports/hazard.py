"""The report of `psacast hazard`, and the tables that the command prints."""

import textwrap
from collections.abc import Sequence
from itertools import count

from markupsafe import Markup
from matplotlib.axes import Axes

from app.reports.page import COLOURS, new_figure, new_grid, plain, render, svg
from models.peann.results import Curves, HazardShape, Node, Panel, Point

CURVE_HEADERS = ("Time", "Control hazard", "Treated hazard", "Log hazard ratio", "95% interval")
_PANELS_IN_A_ROW = 4


def report(shape: HazardShape, time: str, *, simulated: bool) -> bytes:
    """Write the page. `time` is the name of the time column."""
    figure, (left, right) = new_figure(2)
    _hazards(left, shape, shape)
    band(right, shape.log_hazard_ratio)
    left.set(xlabel=time, ylabel="Adjusted hazard", ylim=(0, None))
    right.set(xlabel=time, ylabel="Log hazard ratio")
    left.legend(frameon=False)
    sizes = list(dict.fromkeys(setting.units for setting in shape.cross_validation))
    scores: dict[float, list[str]] = {}
    for setting in shape.cross_validation:
        chosen = (setting.units, setting.decay) == (shape.units, shape.decay)
        scores.setdefault(setting.decay, []).append("chosen: " * chosen + f"{setting.score:.4f}")
    return render(
        "reports/hazard.html",
        title="The shape of the hazard",
        simulated=simulated,
        shape=shape,
        summary=summary(shape),
        overall=svg(figure, "Adjusted hazards of the two arms, and their log ratio, over time"),
        curve_table=(CURVE_HEADERS, curve_rows(shape)),
        panels=[(" and ".join(p.covariates), *_panel(p, shape, time)) for p in shape.panels],
        tree=_tree(shape.tree),
        tree_lines=tree_lines(shape.tree),
        score_table=(
            ["Decay", *(f"{size} units" for size in sizes)],
            [[f"{decay:g}", *row] for decay, row in scores.items()],
        ),
    )


def summary(shape: HazardShape) -> str:
    """Say what was compared, and how."""
    return (
        f"Treated ({shape.treated}) against control ({shape.control}): {shape.patients:,} "
        f"patients, with {shape.events:,} events by time {shape.until:g}. The mean of "
        f"{shape.starts} nets with {shape.units} hidden units and decay {shape.decay:g}."
    )


def curve_rows(curves: Curves) -> list[list[str]]:
    """Give the rows under `CURVE_HEADERS`."""
    rows = zip(curves.control_hazard, curves.treated_hazard, curves.log_hazard_ratio, strict=True)
    return [
        [
            f"{ratio.time:g}",
            f"{control.estimate:#.3g}",
            f"{treated.estimate:#.3g}",
            f"{ratio.estimate:.2f}",
            f"{ratio.lower:.2f} to {ratio.upper:.2f}",
        ]
        for control, treated, ratio in rows
    ]


def tree_lines(node: Node, answer: str = "All", depth: int = 0) -> list[str]:
    """Write the tree as an indented list."""
    lines = [f"{'  ' * depth}{answer}: {node.incidence:.0%} of {node.patients:,} patients"]
    if node.yes and node.no:
        lines += tree_lines(node.yes, f"{node.question}", depth + 1)
        lines += tree_lines(node.no, _denied(f"{node.question}"), depth + 1)
    return lines


def _denied(question: str) -> str:
    """Turn "arm = new" into "arm ≠ new", and "age ≤ 50" into "age > 50"."""
    if " = " in question:
        return question.replace(" = ", " ≠ ", 1)
    return " > ".join(question.rsplit(" ≤ ", 1))


def band(axes: Axes, ratio: Sequence[Point]) -> None:
    """Draw a log ratio with its interval, over a line at no difference."""
    axes.axhline(0, color=COLOURS[4], linewidth=0.8)
    _curve(axes, ratio, COLOURS[2])


def _curve(
    axes: Axes, points: Sequence[Point], colour: str, style: str = "-", label: str = ""
) -> None:
    times, lower, upper = (
        [getattr(p, part) for p in points] for part in ("time", "lower", "upper")
    )
    axes.fill_between(times, lower, upper, color=colour, alpha=0.14, linewidth=0)
    style = style if len(points) > 1 else "o"
    axes.plot(times, [p.estimate for p in points], style, color=colour, label=plain(label))


def _hazards(axes: Axes, curves: Curves, shape: HazardShape) -> None:
    _curve(axes, curves.treated_hazard, COLOURS[0], "-", shape.treated)
    _curve(axes, curves.control_hazard, COLOURS[1], "--", shape.control)


def _panel(panel: Panel, shape: HazardShape, time: str) -> tuple[Markup, Markup]:
    columns = panel.columns if panel.columns <= _PANELS_IN_A_ROW + 1 else _PANELS_IN_A_ROW
    drawn: list[Markup] = []
    for what in ("Adjusted hazard", "Log hazard ratio"):
        figure, axes = new_grid(len(panel.subgroups), columns, height=2.7, sharex=True, sharey=True)
        for ax, group in zip(axes, panel.subgroups, strict=True):
            name = textwrap.fill(group.name, 110 // columns)
            counts = f"{group.patients:,} patients, {group.events:,} events"
            ax.set_title(f"{plain(name)}\n{counts}", fontsize=9)
            if drawn:
                band(ax, group.log_hazard_ratio)
            else:
                _hazards(ax, group, shape)
        if not drawn:
            axes[0].set_ylim(bottom=0)
            legend = axes[0].get_legend_handles_labels()
            figure.legend(*legend, loc="outside upper center", ncols=2, frameon=False, fontsize=8)
        figure.supxlabel(time, fontsize=10)
        figure.supylabel(what, fontsize=10)
        drawn.append(svg(figure, f"{what} over time, by {' and '.join(panel.covariates)}"))
    return drawn[0], drawn[1]


def _tree(root: Node) -> Markup:
    figure, (axes,) = new_figure(height=4.6)
    axes.set_axis_off()
    leaves = count()

    def draw(node: Node, depth: int) -> float:
        if node.yes and node.no:
            left, right = draw(node.yes, depth + 1), draw(node.no, depth + 1)
            x, text, fill = (left + right) / 2, textwrap.fill(f"{node.question}?", 22), "white"
            corners = [-depth - 1, -depth, -depth, -depth - 1]
            axes.plot([left, left, right, right], corners, color=COLOURS[4], linewidth=1)
            for end, answer in ((left, "yes"), (right, "no")):
                axes.text(end + 0.05, -depth - 0.5, answer, fontsize=8, color=COLOURS[4])
        else:
            x, text, fill = next(leaves), f"{node.incidence:.0%}\nn = {node.patients:,}", "#e3eef3"
        box = {"boxstyle": "round", "facecolor": fill, "edgecolor": COLOURS[0]}
        axes.text(x, -depth, plain(text), ha="center", va="center", fontsize=8.5, bbox=box)
        return x

    draw(root, 0)
    axes.set_xlim(-0.6, next(leaves) - 0.4)
    axes.margins(y=0.1)
    return svg(figure, "Regression tree of cumulative incidence; the list below has its content")
