"""The geometry of a line chart. `templates/charts.html` turns it into SVG."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Literal

WIDTH, HEIGHT = 480, 300
LEFT, RIGHT, TOP, BOTTOM = 52, WIDTH - 18, 22, HEIGHT - 48
Shape = Literal["dot", "ring", "limit"]


@dataclass(frozen=True)
class Axis:
    """A range of values and its labelled ticks."""

    low: float
    high: float
    ticks: Sequence[tuple[float, str]]
    title: str = ""
    logarithmic: bool = False

    def share(self, value: float) -> float:
        """Place a value between 0 and 1, stopping at the ends."""
        scale = math.log if self.logarithmic else float
        value = min(max(value, self.low), self.high)
        return (scale(value) - scale(self.low)) / (scale(self.high) - scale(self.low))


@dataclass(frozen=True)
class Marker:
    """A point, with the text that names it."""

    x: float
    y: float
    shape: Shape
    label: str


@dataclass
class Chart:
    """Shapes in drawing order, each with the CSS class that styles it."""

    name: str
    description: str
    horizontal: Axis
    vertical: Axis
    paths: list[tuple[str, str]] = field(default_factory=list)
    markers: list[Marker] = field(default_factory=list)
    rules: list[tuple[float, str]] = field(default_factory=list)

    width, height, left, right, top, bottom = WIDTH, HEIGHT, LEFT, RIGHT, TOP, BOTTOM

    def x(self, value: float) -> float:
        """Give the SVG coordinate of a horizontal value."""
        return round(LEFT + self.horizontal.share(value) * (RIGHT - LEFT), 1)

    def y(self, value: float) -> float:
        """Give the SVG coordinate of a vertical value."""
        return round(BOTTOM - self.vertical.share(value) * (BOTTOM - TOP), 1)

    def line(self, style: str, points: Iterable[tuple[float, float]]) -> None:
        """Join points."""
        if joined := "L".join(f"{self.x(x)} {self.y(y)}" for x, y in points):
            self.paths.append((style, f"M{joined}"))

    def band(self, style: str, points: Sequence[tuple[float, float, float]]) -> None:
        """Fill between the lower and upper values of (x, lower, upper)."""
        upper = [(x, high) for x, _, high in points]
        self.line(style, upper + [(x, low) for x, low, _ in reversed(points)])

    def mark(self, x: float, y: float, shape: Shape, label: str) -> None:
        """Add a point."""
        self.markers.append(Marker(self.x(x), self.y(y), shape, label))

    def rule(self, x: float, label: str) -> None:
        """Add a labelled vertical line."""
        self.rules.append((self.x(x), label))


def round_step(span: float, most_ticks: int) -> float:
    """Choose a step of 1, 2 or 5 times a power of ten that cuts a span into few enough parts."""
    power = 10.0 ** math.floor(math.log10(span / most_ticks))
    return next(power * factor for factor in (1, 2, 5, 10) if span / (power * factor) <= most_ticks)
