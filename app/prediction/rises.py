"""What a man is told about a rise in his PSA when his risk is still shown."""

from app.prediction.notices import Caution
from models.cohort import course
from models.cohort.records import Man, Population

_PHOENIX = Caution(
    code="phoenix_met",
    severity="warning",
    message=(
        "The latest PSA is at least 2 ng/mL above its lowest level. Doctors treat that as a sign "
        "that the cancer may be active, whatever the risk shown here. Please see your doctor soon."
    ),
)
_HIGH = Caution(
    code="psa_higher_than_expected",
    severity="warning",
    message=(
        "The latest PSA is higher than the model expected, and it has partly or wholly been taken "
        "for a stray reading. If the next test confirms it, the risk is higher than shown. Ask "
        "your doctor about repeating the test."
    ),
)
_RISING = Caution(
    code="psa_rising",
    severity="warning",
    message=(
        "PSA has at least doubled. The model does not assume that it will go on rising as fast, "
        "and if it does, the risk is higher than shown. Tell your doctor about the rise, and ask "
        "when to repeat the test."
    ),
)
_RISING_AFTER_HORMONES = Caution(
    code="psa_rising_after_hormones",
    severity="warning",
    message=(
        "PSA has at least doubled. Some rise is usual once hormone therapy wears off, and the "
        "model allows for that, but a recurrence can start in the same way. Tell your doctor about "
        "the rise. If you are still on hormone therapy, or PSA keeps rising, the risk may be much "
        "higher than shown: see your doctor soon."
    ),
)
_UNFALLEN = Caution(
    code="psa_not_below_baseline",
    severity="warning",
    message=(
        "The latest PSA is no lower than it was before treatment. PSA should fall after "
        "radiotherapy, so the risk may be higher than shown. Check that both results were entered "
        "correctly, and if so see your doctor soon."
    ),
)


def cautions(man: Man, population: Population, *, above_curve: bool) -> list[Caution]:
    """Warn of a rise, from his tests and from whether the latest is far above the model's curve."""
    history = man.history
    if not len(history):
        return []
    phoenix = course.meets_phoenix(history)[-1]
    found = [_PHOENIX] if phoenix else []
    found += [_UNFALLEN] if course.not_below_baseline(history, man.baseline.psa) else []
    found += [_HIGH] if above_curve else []
    if population == "radiotherapy_alone":
        return [_RISING] if not found and course.doubled_lately(history) else found
    # A smaller climb counts too, since he may still be taking the hormones.
    doubled = course.doubled_lately(history) or course.doubled_in_a_climb(history)
    return [*found, _RISING_AFTER_HORMONES] if doubled and not phoenix else found
