"""The bound on the work that one batch may ask for."""

import contextlib
from collections.abc import Sequence

from app.prediction.notices import RefusalError
from app.prediction.outlook import predictions_in
from app.prediction.request import parse_request

MOST_PREDICTIONS = 2000


def check_work(patients: Sequence[object]) -> None:
    """Refuse a batch whose optional sections would take too long, before any of it is done."""
    work = 0
    for document in patients:
        cost = 1
        if isinstance(document, dict) and document.get("include"):
            with contextlib.suppress(RefusalError):
                cost = predictions_in(parse_request(document))
        work += cost
        if work > MOST_PREDICTIONS:
            message = (
                f"With its optional sections, this batch takes more than {MOST_PREDICTIONS:,} "
                "predictions. Send fewer men at once, or include fewer sections."
            )
            raise RefusalError.because("too_many_items", "patients", message)
