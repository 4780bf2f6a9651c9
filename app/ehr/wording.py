"""The prediction's notices address the patient. A chart is read by his clinician."""

from app.prediction.notices import Assumption, Caution, Error

RISE = "The latest PSA is at least 2 ng/mL above the nadir (Phoenix definition)."
_FOR_CLINICIANS = {
    "psa_rising_beyond_model": (
        "Recent PSA is rising beyond what the model can account for, so any figure could be too "
        "low. Repeat the test and review him soon."
    ),
    "phoenix_met": f"{RISE} Review him soon, whatever the risk shown.",
    "psa_not_below_baseline": (
        "The latest PSA is no lower than before treatment, so the risk may be higher than shown. "
        "Check both results, and review him soon."
    ),
    "psa_higher_than_expected": (
        "The latest PSA is higher than expected and was partly or wholly taken for a stray "
        "reading. If a repeat test confirms it, the risk is higher than shown."
    ),
    "psa_rising": (
        "PSA has at least doubled. The model does not assume that it will go on rising as fast, "
        "and if it does, the risk is higher than shown. Consider an earlier repeat test."
    ),
    "psa_rising_after_hormones": (
        "PSA has at least doubled. The model allows for a rise as testosterone recovers, but knows "
        "neither his testosterone nor when ADT ended. If he is still on ADT or castrate, or PSA "
        "keeps rising, the risk may be much higher than shown: review him soon."
    ),
    "prostatectomy": "The model is not for men who have had a prostatectomy.",
    "brachytherapy": "The model is not for men who have had brachytherapy.",
    "initial_adt": "The model is not for men who had hormone therapy with their radiotherapy.",
    "salvage_adt": "The model is not for men who have had hormone therapy since radiotherapy.",
    "spread": "The model is not for cancer that has spread to lymph nodes or beyond.",
    "recurred": "The model is not for men who have already had a clinical recurrence.",
}
_TOO_STALE = "The last PSA is more than 2 years old, so no risk can be given. Repeat the test."


def worded(notice: Error | Caution | Assumption) -> str:
    """Give a notice's message, for a clinician."""
    if isinstance(notice, Assumption):
        return notice.message
    if isinstance(notice, Error) and notice.code == "stale_psa":
        return _TOO_STALE
    return _FOR_CLINICIANS.get(notice.code, notice.message)
