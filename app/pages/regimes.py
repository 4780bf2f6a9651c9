"""The part of the result page that sets out when hormone therapy might start."""

import math
from collections.abc import Sequence

from markupsafe import Markup

from app.pages.chart import Axis, Chart, round_step
from app.prediction import words
from app.prediction.notices import RefusalError
from app.prediction.regime_record import OwnProjection, RegimeRequest
from app.prediction.regimes import for_man
from app.prediction.request import PredictionRequest
from app.prediction.served import ServedModel
from app.templating import environment

_SHOWN_THRESHOLDS = (3, 5, 10, 20, 30)
_FADING = 0.2
_LETTER_WIDTH = 14
"""In the chart's units, at the larger type that phones get."""
_LABEL_INSET = 76
"""`charts.html` starts no label nearer than this to the right edge."""


def regime_section(model: ServedModel, request: PredictionRequest) -> Markup:
    """Give the section for one man; empty if the model has no regimes, or refuses him."""
    if model.regimes is None:
        return Markup()
    # The request's horizon is that of his risk. Thresholds need the longer, default one.
    facts = {name: value for name, value in request if name != "horizon_years"}
    try:
        result = for_man(model, model.regimes, RegimeRequest.model_construct(**facts))
    except RefusalError:
        return Markup()
    own = result.own_projection
    shown = _nearest([regime.threshold for regime in own.regimes])
    page = environment.get_template("regimes.html").render(
        result=result,
        own=own,
        fading=next(w for w in own.by_waning if w.adt_waning_per_year == _FADING),
        shown=shown,
        chart=_chart(own, shown),
        months=_months,
        whole_months=_whole_months,
        words=words,
    )
    return Markup(page)


def _whole_months(years: float) -> str:
    return str(round(12 * years)).replace("-", "\N{MINUS SIGN}")


def _months(years: float) -> str:
    return "under 1" if -1 / 24 <= years < 1 / 12 else _whole_months(years)


def _nearest(thresholds: Sequence[float]) -> list[int]:
    """Pick a few thresholds to stand for all, by position."""
    places = range(len(thresholds))
    if len(places) <= len(_SHOWN_THRESHOLDS):
        return list(places)
    return sorted(
        {min(places, key=lambda i: abs(thresholds[i] - wanted)) for wanted in _SHOWN_THRESHOLDS}
    )


def _chart(own: OwnProjection, shown: list[int]) -> Chart:
    lines = {
        waning.adt_waning_per_year: [
            *((12 * x, 12 * y) for x, y in zip(waning.years_on_adt, waning.gain, strict=True)),
            (0.0, 0.0),
        ]
        for waning in own.by_waning
    }
    across, up = zip(*lines[0], *lines[_FADING], strict=True)
    chart = Chart(
        "regimes",
        "Months free of recurrence gained, against months on hormone therapy, for each PSA level",
        _axis(across, "Months on hormone therapy"),
        _axis(up, "Months free of recurrence gained"),
    )
    chart.line("fading", lines[_FADING])
    chart.line("lasting", lines[0])
    labelled = math.inf
    for index in shown:
        (x, y), name = lines[0][index], f"PSA {own.regimes[index].threshold:g}"
        chart.mark(x, y, "dot", f"{name}: {x:.0f} months on hormones, {y:.0f} gained")
        if chart.x(x) + _LETTER_WIDTH * len(name) < labelled:
            chart.rule(x, name)
            labelled = min(chart.x(x), chart.right - _LABEL_INSET)
    return chart


def _axis(values: Sequence[float], title: str) -> Axis:
    # A least span keeps a small gain looking small.
    high = max(1.15 * max(values), 10)
    step = round_step(high - min(values), 6)
    ticks = [i * step for i in range(math.floor(min(values) / step), math.ceil(high / step) + 1)]
    return Axis(ticks[0], ticks[-1], [(tick, f"{tick:g}") for tick in ticks], title)
