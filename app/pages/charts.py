"""The charts of a result: the risk ahead, PSA, and the risk at each visit so far."""

import datetime
import math
from collections.abc import Sequence
from itertools import groupby

from app.pages.chart import Axis, Chart, round_step
from app.prediction import words
from app.prediction.record import ForecastPoint, Prediction
from app.prediction.request import PsaTest
from app.prediction.sections import RiskHistory
from app.templating import long_date, psa

_PSA_TICKS = [factor * 10.0**power for power in range(-2, 6) for factor in (1, 2, 5)]
_LOWEST_FORECAST = 0.05


def risk_chart(prediction: Prediction) -> Chart:
    """Draw the chance of recurrence over time, without and with salvage ADT."""
    curve, horizon = prediction.recurrence.curve, prediction.horizon_years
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
        _risk_axis(prediction.recurrence.upper),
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
    phoenix_level: float | None = None,
) -> Chart:
    """Draw his results, and the forecast if he has one, on a logarithmic scale."""
    levels = [test.value for test in tests] + ([phoenix_level] if phoenix_level else [])
    levels += [max(edge, _LOWEST_FORECAST) for p in forecast for edge in (p.lower, p.upper)]
    end = forecast[-1].date if forecast else as_of + datetime.timedelta(days=90)
    chart = Chart(
        "psa",
        "PSA results since radiotherapy" + (", and the forecast" if forecast else ""),
        _calendar_axis(radiotherapy_end, end),
        _psa_axis(min(levels), max(levels)),
    )
    chart.band("band", [(p.date.toordinal(), p.lower, p.upper) for p in forecast])
    if phoenix_level:
        nadir = min(tests, key=lambda test: test.value)
        chart.line("level", [(day.toordinal(), phoenix_level) for day in (nadir.date, end)])
    chart.line("main", [(p.date.toordinal(), p.median) for p in forecast])
    chart.line("past", [(test.date.toordinal(), test.value) for test in tests])
    for test in tests:
        label = f"{long_date(test.date)}: {psa(test)} ng/mL"
        chart.mark(test.date.toordinal(), test.value, "limit" if test.below_limit else "dot", label)
    if forecast:
        chart.rule(as_of.toordinal(), "Forecast")
    return chart


def history_chart(radiotherapy_end: datetime.date, history: RiskHistory) -> Chart:
    """Draw his risk at each visit. A withheld one is a bar of full height, and breaks the line."""
    visits = history.visits
    chart = Chart(
        "history",
        "The chance of clinical recurrence as it stood at each PSA test",
        _calendar_axis(radiotherapy_end, visits[-1].psa.date + datetime.timedelta(days=45)),
        _risk_axis(max(visit.upper or 0 for visit in visits)),
    )
    for withheld, group in groupby(visits, lambda visit: visit.probability is None):
        run = [(visit.psa.date.toordinal(), visit) for visit in group]
        if withheld:
            for day, _ in run:
                chart.line("gap", [(day, 0), (day, 1)])
            continue
        ranges = [(day, visit.lower or 0, visit.upper or 0) for day, visit in run]
        chart.band("band" if len(run) > 1 else "whisker", ranges)
        chart.line("past", [(day, visit.probability or 0) for day, visit in run])
        for day, visit in run:
            label = f"{long_date(visit.psa.date)}: {words.percent(visit.probability or 0)}"
            chart.mark(day, visit.probability or 0, "ring" if visit.doubted else "dot", label)
    span = (chart.horizontal.low, chart.horizontal.high)
    chart.line("level", [(day, history.level) for day in span])
    return chart


def _risk_axis(highest: float) -> Axis:
    # A fixed least height keeps a small risk looking small.
    step = round_step(max(100 * highest, 25), 5)
    count = max(math.ceil(100 * highest / step), math.ceil(25 / step))
    return Axis(
        0, count * step / 100, [(i * step / 100, f"{i * step:g}%") for i in range(count + 1)]
    )


def _psa_axis(lowest: float, highest: float) -> Axis:
    low = max((t for t in _PSA_TICKS if t < lowest * 0.9), default=_PSA_TICKS[0])
    high = min((t for t in _PSA_TICKS if t > max(highest * 1.1, low * 8)), default=_PSA_TICKS[-1])
    ticks = [tick for tick in _PSA_TICKS if low <= tick <= high]
    if len(ticks) > 9:
        ticks = [tick for tick in _PSA_TICKS[::3] if low <= tick <= high]
    return Axis(
        low,
        high,
        [(tick, f"{tick:g}") for tick in ticks],
        "PSA (ng/mL, log scale)",
        logarithmic=True,
    )


def _calendar_axis(start: datetime.date, end: datetime.date) -> Axis:
    first = min(start, datetime.date(end.year, 1, 1))
    every = math.ceil((end.year - first.year + 1) / 6)
    years = [datetime.date(year, 1, 1) for year in range(end.year, first.year - 1, -every)]
    ticks = [(day.toordinal(), str(day.year)) for day in years if day >= first]
    return Axis(first.toordinal(), end.toordinal(), ticks, "Year")
