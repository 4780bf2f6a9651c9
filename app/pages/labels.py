"""The calculator's labels."""

import re

LABELS = {
    "radiotherapy_end": "When did radiotherapy end?",
    "baseline_psa": "PSA before treatment",
    "t_stage": "T-stage",
    "gleason": "Gleason score",
    "dose_gy": "Total dose in Gy",
    "fractions": "Number of sessions (fractions)",
    "as_of": "Predict from this date",
    "psa": "PSA results",
    "horizon_years": "Time since radiotherapy",
    "initial_adt": "Did you have hormone therapy before or with radiotherapy?",
    "salvage_adt": "Have you had hormone therapy at any time since?",
    "prostatectomy": "Has your prostate been removed?",
    "brachytherapy": "Did you have brachytherapy (seeds or implants)?",
    "spread": "Has the cancer been found in lymph nodes or elsewhere?",
    "recurred": "Has a biopsy or scan shown that the cancer is back?",
    "five_alpha_reductase_inhibitor": "Do you take finasteride or dutasteride?",
}


def label(field: str) -> str:
    """Name the box that a path into the request stands for."""
    if row := re.fullmatch(r"psa\.(\d+)\.(date|value)", field):
        return f"{'Date' if row[2] == 'date' else 'PSA'} of test {int(row[1]) + 1}"
    return LABELS.get(field, field)
