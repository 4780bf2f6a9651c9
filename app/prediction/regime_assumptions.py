"""What regime results take to be true."""

from app.prediction.notices import Assumption
from models.cohort.clinical import DAYS_PER_YEAR
from models.regimes.results import PopulationResult

OWN_TESTS = Assumption(
    code="own_projection",
    message=(
        "The personal projection assumes a PSA test every six months, and that the model's "
        "picture of PSA and of hormone therapy holds in the years ahead."
    ),
)
OWN_DEATH = {
    True: Assumption(
        code="own_projection_allows_for_death",
        message=(
            "The personal projection allows for death from another cause at this age: it counts "
            "only years alive and free of recurrence."
        ),
    ),
    False: Assumption(
        code="own_projection_without_death",
        message="The personal projection assumes that death from another cause is not first.",
    ),
}


def assumptions(result: PopulationResult) -> list[Assumption]:
    """Say what every regime result takes to be true."""
    days = round(result.adt_delay_years * DAYS_PER_YEAR)
    messages = {
        "regime": (
            f"Hormone therapy starts {days} days after the first PSA test that is both rising and "
            "above the threshold, and then continues."
        ),
        "no_other_death": (
            "The figures for groups of men assume that death from another cause is not first."
        ),
        "no_unmeasured_confounding": (
            "The comparison is not from a trial. It assumes that the men's doctors chose when to "
            "treat from PSA, stage and grade, and not from other signs of the cancer."
        ),
        "not_survival": (
            "Delaying recurrence is not the same as living longer, and the figures leave out the "
            "side effects of hormone therapy."
        ),
    }
    return [Assumption(code=code, message=message) for code, message in messages.items()]
