"""What a file must pass to be stored. The panel's bounds catch blunders; they validate nothing."""

from collections.abc import Iterator

import numpy as np
from safetensors import SafetensorError

from app.prediction.assess import RISING_BEYOND_MODEL
from app.prediction.notices import RefusalError
from app.prediction.record import Prediction
from app.prediction.served import ServedModel
from app.registry.panel import BASELINES, FAST_RISE, PANEL, SETTLED, PanelMan
from models.errors import ModelFileError
from models.joint import convergence, file
from models.joint.model import JointModel

HIGHEST_SETTLED_RISK = 0.4
LOWEST_RISING_RISK = 0.02
MOST_HARM_FROM_ADT = 2.0
SETTLED_FORECAST = (0.1, 2.0)
"""Where the median forecast for a year ahead must be, for a man whose PSA has settled at 0.5."""
_MOST_REASONS = 3


def vet(content: bytes) -> JointModel:
    """Read a model that is fit to serve, or raise `RefusalError` with the reason."""
    try:
        model = file.from_bytes(content)
    except ModelFileError as error:
        raise RefusalError.because("invalid_model", None, _reason(content, error)) from error
    if faults := convergence.model_faults(model):
        raise _refusal("poor_convergence", "The fit did not converge", faults)
    try:
        with np.errstate(all="ignore"):
            faults = list(_nonsense(ServedModel(model)))
    except (ValueError, ArithmeticError):
        faults = ["the calculation breaks down"]
    if faults:
        raise _refusal("implausible_model", "The model gives nonsense for the example men", faults)
    return model


def _refusal(code: str, lead: str, faults: list[str]) -> RefusalError:
    return RefusalError.because(code, None, f"{lead}: {'; '.join(faults[:_MOST_REASONS])}.")


def _reason(content: bytes, error: ModelFileError) -> str:
    if not isinstance(error.__cause__, SafetensorError):
        return str(error)
    if content[8:10] == b'{"':
        return "The file is cut short or damaged. Copy it again from where it was made."
    return "This is not a model file. `psacast fit` and `psacast import-posterior` write them."


def _nonsense(model: ServedModel) -> Iterator[str]:
    """A refusal is no fault in itself: a small cohort may have had no men like some of these."""
    answers = {man: man.ask(model) for man in PANEL}
    compared = False
    for baseline in BASELINES:
        settled, rising = (answers[PanelMan(baseline, course)] for course in (SETTLED, FAST_RISE))
        if isinstance(settled, RefusalError):
            if RISING_BEYOND_MODEL in settled.errors:
                yield f"a settled PSA is taken for a rise beyond the model ({baseline})"
            continue
        yield from (f"{fault} ({baseline})" for fault in _settled_faults(settled))
        if isinstance(rising, Prediction):
            compared = True
            low, high = settled.recurrence.probability, rising.recurrence.probability
            if high <= max(low, LOWEST_RISING_RISK):
                yield (
                    f"a fast rise in PSA gets a risk of {high:.1%}, and a settled PSA {low:.1%} "
                    f"({baseline})"
                )
    if not compared:
        yield "there is no man for whom it gives a risk with both a settled and a rising PSA"


def _settled_faults(prediction: Prediction) -> Iterator[str]:
    risk = prediction.recurrence.probability
    if risk > HIGHEST_SETTLED_RISK:
        yield f"a settled PSA gets a risk of {risk:.0%}"
    if prediction.recurrence_with_salvage_adt.probability > MOST_HARM_FROM_ADT * risk + 1e-4:
        yield "salvage ADT more than doubles the risk"
    year = [
        point for point in prediction.psa_forecast if (point.date - prediction.as_of).days < 370
    ]
    if not SETTLED_FORECAST[0] <= year[-1].median <= SETTLED_FORECAST[1]:
        yield f"a PSA settled at 0.5 is forecast to be {year[-1].median:g} in a year"
