"""The two charts of a result: the risk of recurrence, and PSA."""

import datetime
import math
from collections.abc import Sequence

from app.pages.chart import Axis, Chart, round_step
from app.prediction.record import ForecastPoint, Prediction
from app.prediction.request import PsaTest
from app.templating import long_date

_PSA_TICKS = [factor * 10.0**power for power in range(-2, 6) for factor in (1, 2, 5)]
_LOWEST_FORECAST = 0.05


def risk_chart(prediction: Prediction) -> Chart:
    """Draw the chance of recurrence over time, without and with salvage ADT."""
    curve, horizon = prediction.recurrence.curve, prediction.horizon_years
    # A fixed least height keeps a small risk looking small.
    step = round_step(max(100 * prediction.recurrence.upper, 25), 5)
    ticks = max(math.ceil(100 * prediction.recurrence.upper / step), 5)
    years = round_step(horizon, 5)
    chart = Chart(
        "risk",
        "The chance of clinical recurrence over the coming years, without and with hormone therapy",
        Axis(
            0,
            horizon,
            [(i * years, f"{i * years:g}") for i in range(int(horizon / years) + 1)],
            f"Years from {long_date(prediction.as_of)}",
        ),
        Axis(0, ticks * step / 100, [(i * step / 100, f"{i * step:g}%") for i in range(ticks + 1)]),
    )
    chart.band("band", [(point.years_ahead, point.lower, point.upper) for point in curve])
    for style, risk in (
        ("treated", prediction.recurrence_with_salvage_adt),
        ("main", prediction.recurrence),
    ):
        chart.line(style, [(point.years_ahead, point.probability) for point in risk.curve])
    return chart


def psa_chart(
    radiotherapy_end: datetime.date,
    as_of: datetime.date,
    tests: Sequence[PsaTest],
    forecast: Sequence[ForecastPoint] = (),
) -> Chart:
    """Draw his results, and the forecast if he has one, on a logarithmic scale."""
    levels = [test.value for test in tests]
    levels += [max(edge, _LOWEST_FORECAST) for p in forecast for edge in (p.lower, p.upper)]
    end = forecast[-1].date if forecast else as_of + datetime.timedelta(days=90)
    chart = Chart(
        "psa",
        "PSA results since radiotherapy" + (", and the forecast" if forecast else ""),
        _calendar_axis(radiotherapy_end, end),
        _psa_axis(min(levels), max(levels)),
    )
    chart.band("band", [(p.date.toordinal(), p.lower, p.upper) for p in forecast])
    chart.line("main", [(p.date.toordinal(), p.median) for p in forecast])
    chart.line("past", [(test.date.toordinal(), test.value) for test in tests])
    for test in tests:
        label = f"{long_date(test.date)}: {'<' if test.below_limit else ''}{test.value:g} ng/mL"
        chart.mark(test.date.toordinal(), test.value, "limit" if test.below_limit else "dot", label)
    if forecast:
        chart.rule(as_of.toordinal(), "Forecast")
    return chart


def _psa_axis(lowest: float, highest: float) -> Axis:
    low = max((t for t in _PSA_TICKS if t < lowest * 0.9), default=_PSA_TICKS[0])
    high = min((t for t in _PSA_TICKS if t > max(highest * 1.1, low * 8)), default=_PSA_TICKS[-1])
    ticks = [tick for tick in _PSA_TICKS if low <= tick <= high]
    if len(ticks) > 9:
        ticks = [tick for tick in _PSA_TICKS[::3] if low <= tick <= high]
    return Axis(low, high, [(tick, f"{tick:g}") for tick in ticks], "PSA (ng/mL)", logarithmic=True)


def _calendar_axis(start: datetime.date, end: datetime.date) -> Axis:
    first = min(start, datetime.date(end.year, 1, 1))
    every = math.ceil((end.year - first.year + 1) / 7)
    years = [datetime.date(year, 1, 1) for year in range(end.year, first.year - 1, -every)]
    ticks = [(day.toordinal(), str(day.year)) for day in years if day >= first]
    return Axis(first.toordinal(), end.toordinal(), ticks, "Year")
