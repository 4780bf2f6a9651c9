"""One HTML file that needs nothing else: its style and figures are inside it."""

import io
import re
from importlib.metadata import version
from typing import Any

import matplotlib
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from app.templating import environment

COLOURS = ("#0b4f6c", "#b4530a", "#2e7d5b", "#7a4fa3", "#4a5864", "#c98a00")


def new_figure(
    columns: int = 1, rows: int = 1, *, height: float = 3.6, **shared: Any
) -> tuple[Figure, list[Axes]]:
    """Start a figure as wide as the page, with panels `height` inches high, listed row by row."""
    figure = Figure(figsize=(9, height * rows), layout="constrained")
    panels = list(figure.subplots(rows, columns, squeeze=False, **shared).flat)
    for panel in panels:
        panel.set_prop_cycle(color=COLOURS)
        panel.spines[["top", "right"]].set_visible(False)
        panel.grid(color="#e6ebee")
        panel.set_axisbelow(True)
    return figure, panels


def new_grid(
    count: int, columns: int, *, height: float, **shared: Any
) -> tuple[Figure, list[Axes]]:
    """Start a figure with so many panels, in as many rows as they need."""
    figure, panels = new_figure(columns, -(-count // columns), height=height, **shared)
    for spare in panels[count:]:
        spare.set_visible(False)
    return figure, panels[:count]


def plain(label: str) -> str:
    """Keep users' text as text in a figure, where a pair of $ would start a formula."""
    return label.replace("$", r"\$")


def svg(figure: Figure, description: str) -> Markup:
    """Give a figure as inline SVG, described for screen readers. Same figure, same text."""
    text = io.StringIO()
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": description}):
        figure.savefig(
            text, format="svg", metadata=dict.fromkeys(("Date", "Creator", "Format", "Type"))
        )
    # Every figure numbers its groups from 1, and ids must not repeat within a page.
    body = re.sub(r'<g id="[^"]*"', "<g", text.getvalue().partition("<svg")[2])
    return Markup('<svg role="img" aria-label="{}"').format(description) + Markup(body)


def render(template: str, *, title: str, simulated: bool, **context: Any) -> bytes:
    """Fill a template that extends `reports/base.html`. Simulated data get a banner."""
    page = environment.get_template(template)
    return page.render(
        context, title=title, simulated=simulated, version=version("psacast")
    ).encode()
