"""The calculator's labels, and the help beside each box."""

import re

QUESTION_ORDER = (
    "prostatectomy",
    "brachytherapy",
    "initial_adt",
    "salvage_adt",
    "spread",
    "recurred",
    "five_alpha_reductase_inhibitor",
)
LABELS = {
    "prostatectomy": "Has your prostate been removed?",
    "brachytherapy": "Did you have brachytherapy?",
    "initial_adt": "Did you have hormone therapy before or with radiotherapy?",
    "salvage_adt": "Have you started hormone therapy at any time since?",
    "spread": "Has the cancer been found in lymph nodes or elsewhere?",
    "recurred": "Has a biopsy or scan shown that the cancer is back?",
    "five_alpha_reductase_inhibitor": "Do you take finasteride or dutasteride?",
    "baseline_psa": "PSA before treatment",
    "t_stage": "T-stage",
    "gleason": "Gleason score",
    "grade_group": "Or grade group",
    "radiotherapy_end": "When did radiotherapy end?",
    "dose_gy": "Total dose in Gy",
    "fractions": "Number of sessions",
    "age": "Your age when radiotherapy ended",
    "as_of": "Predict from this date",
    "psa": "PSA results",
    "pasted": "Paste your results",
    "history_file": "Or choose a spreadsheet",
    "saved_file": "Your saved file",
    "risk_level": "Risk level",
    "horizon_years": "When did radiotherapy end?",
}
HELP = {
    "prostatectomy": "An operation to take out the whole prostate, called a prostatectomy.",
    "brachytherapy": "Radioactive seeds or wires placed inside the prostate.",
    "initial_adt": (
        "Injections or tablets that lower or block testosterone, also called ADT. Names include "
        "Zoladex, Lupron, Prostap, Firmagon, Orgovyx and bicalutamide."
    ),
    "salvage_adt": (
        "Answer yes even if you have now stopped. A course that began before or with radiotherapy, "
        "and carried on as planned, does not count here."
    ),
    "spread": "For example in the bones. Letters may say N1, M1 or metastatic.",
    "recurred": "A rise in PSA alone does not count.",
    "five_alpha_reductase_inhibitor": (
        "Tablets for an enlarged prostate or hair loss, such as Proscar, Avodart or Propecia."
    ),
    "baseline_psa": "Your last PSA before any treatment, in ng/mL (the same as µg/L), such as 8.4.",
    "t_stage": "How far the cancer had grown. T2a, T2b and T2c all count as T2, and so on.",
    "gleason": "From your biopsy report, such as 7 or 3+4.",
    "grade_group": "Newer reports give this, from 1 to 5. You need only one of the two.",
    "radiotherapy_end": "The day of your last session. If you know only the month, use the 15th.",
    "dose_gy": "On your treatment summary, such as 74 or 60.",
    "fractions": (
        "Also called fractions, such as 37 or 20. If you give a dose and leave this empty, each "
        "session is taken to be 2 Gy."
    ),
    "age": "Give this only if you also want to see the chance of dying of something else first.",
    "as_of": "Leave this empty for today. There must have been no recurrence up to this date.",
    "pasted": "Copy them from a patient portal, a letter or a spreadsheet, with their dates.",
    "history_file": "A CSV or Excel (.xlsx) file with dates and results, up to 1 MB.",
    "saved_file": "It is named psacast-entries.json. Loading it replaces what is in the form.",
}
IN_BRIEF = {
    "prostatectomy": "Prostate removed",
    "brachytherapy": "Brachytherapy",
    "initial_adt": "Hormones with radiotherapy",
    "salvage_adt": "Hormones since",
    "spread": "Spread",
    "recurred": "Recurrence found",
    "five_alpha_reductase_inhibitor": "Finasteride or dutasteride",
}
UNSETTLED = "This line may be your latest PSA. Type its date and result, or tick “Leave it out”."
_WHEN_MISSING = {
    "baseline_psa": "Type your PSA from before treatment.",
    "t_stage": "Choose your T-stage.",
    "gleason": "Type your Gleason score, or choose your grade group.",
    "value": "Type the result, or remove this test.",
} | dict.fromkeys(QUESTION_ORDER, "Choose yes or no.")


def label(field: str) -> str:
    """Name the box that a path into the request stands for."""
    if row := re.fullmatch(r"psa\.(\d+)\.(date|value)", field):
        return f"{'Date' if row[2] == 'date' else 'PSA'} of test {int(row[1]) + 1}"
    return "A line that could not be read" if "unread." in field else LABELS.get(field, field)


def when_missing(field: str) -> str:
    """Ask for a box that was left empty."""
    return _WHEN_MISSING.get(field.rpartition(".")[2], "Give the day, month and year.")
