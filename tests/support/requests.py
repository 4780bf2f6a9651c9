"""Prediction requests for invented men."""

import datetime

from app.prediction.request import EXAMPLE

START = datetime.date(2008, 1, 15)


def example(**changes):
    """Give the documented example, with fields changed, or left out where the change is None."""
    return {name: value for name, value in (EXAMPLE | changes).items() if value is not None}


def series(values, months=6, **changes):
    """Give a T3, Gleason 7 man with a test every few months, known up to the last."""
    days = [str(START + datetime.timedelta(30.4 * months * (i + 1))) for i in range(len(values))]
    psa = [{"date": day, "value": value} for day, value in zip(days, values, strict=True)]
    defaults = {"radiotherapy_end": str(START), "gleason": 7, "psa": psa, "as_of": days[-1]}
    return example(**defaults | changes)


def settled(tests, level=0.5):
    """Give PSAs that fall to a level and stay there."""
    return [level * factor for factor in ([4, 2, 1.4] + [1] * tests)[:tests]]
