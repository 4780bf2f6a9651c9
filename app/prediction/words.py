"""Probabilities in plain words."""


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
