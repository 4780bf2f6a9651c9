"""Probabilities, PSA levels and lengths of time in plain words."""


def of_100(probability: float) -> str:
    """Say how many of 100 men, with no false precision and never none or all."""
    if probability < 0.01:
        return "fewer than 1"
    if probability > 0.99:
        return "more than 99"
    return f"about {100 * probability:.0f}"


def range_of_100(lower: float, upper: float) -> str:
    """Put an interval in the same terms."""
    low, high = (of_100(edge).removeprefix("about ") for edge in (lower, upper))
    return of_100(upper) if low == high else f"from {low} to {high}"


def men_shown(probability: float) -> int:
    """Count the men to colour in a picture of 100, in step with `of_100`."""
    return 0 if probability < 0.01 else min(round(100 * probability), 99)


def rest_of_100(probability: float) -> str:
    """Say how many of 100 men are left, so that the two counts add up."""
    if 0.01 <= probability <= 0.99:
        return f"about {100 - men_shown(probability)}"
    return of_100(1 - probability)


def percent(probability: float) -> str:
    """Put `of_100` briefly, for a table."""
    text = of_100(probability).removeprefix("about ")
    return text.replace("fewer than", "under").replace("more than", "over") + "%"


def percent_range(lower: float, upper: float) -> str:
    """Put an interval briefly."""
    low, high = percent(lower), percent(upper)
    return high if low == high else f"{low.removesuffix('%')} to {high}"


def level(psa: float) -> str:
    """Give a forecast PSA to two figures, and no finer than a routine test reports it."""
    return "under 0.1" if psa < 0.1 else f"{float(f'{psa:.{1 if psa < 1 else 2}g}'):g}"


def level_range(lower: float, upper: float) -> str:
    """Give the band of a forecast."""
    low, high = level(lower), level(upper)
    return high if low == high else f"{low} to {high}"


def about_level(psa: float) -> str:
    """Give the middle of a forecast."""
    return level(psa) if psa < 0.1 else f"about {level(psa)}"


def months(count: float) -> str:
    """Give a doubling time."""
    if count < 1:
        return "less than a month"
    if count > 120:
        return "more than 10 years"
    return f"{count:.1f} months" if count < 24 else f"{count:.0f} months"
