"""What a file must pass to be stored. The panel's bounds catch blunders; they validate nothing."""

from collections.abc import Iterator

import numpy as np
from safetensors import SafetensorError

from app.prediction.assess import RISING_BEYOND_MODEL
from app.prediction.notices import RefusalError
from app.prediction.record import ForecastPoint, Prediction
from app.prediction.served import ServedModel
from app.registry.panel import BASELINES, FAST_RISE, RADIOTHERAPY_END, SETTLED, PanelMan
from models.errors import ModelFileError
from models.joint import convergence, file
from models.joint.model import JointModel

HIGHEST_SETTLED_RISK = 0.4
LOWEST_RISING_RISK = 0.02
LEAST_RATIO_FOR_WORSE_CANCER = 2 / 3
ADT_RATIO = (0.01, 2.0)
HIGHEST_FIRST_YEAR_PSA = 1000
NARROWEST_BAND = 0.05
SETTLED_FORECAST = (0.1, 2.0)
"""Where the median forecast for a year ahead must be, for a man whose PSA has settled at 0.5."""
_MOST_REASONS = 3


def vet(content: bytes) -> JointModel:
    """Read a model that is fit to serve, or raise `RefusalError` with the reason."""
    try:
        model = file.from_bytes(content)
    except ModelFileError as error:
        raise RefusalError.because("invalid_model", None, _reason(content, error)) from error
    try:
        if faults := convergence.model_faults(model):
            raise _refusal("poor_convergence", f"The fit did not converge{_worst(model)}", faults)
        with np.errstate(all="ignore"):
            faults = list(_nonsense(ServedModel(model)))
    except (ValueError, ArithmeticError):
        faults = ["the calculation breaks down"]
    if faults:
        raise _refusal("implausible_model", "The model gives nonsense for the example men", faults)
    return model


def _refusal(code: str, lead: str, faults: list[str]) -> RefusalError:
    return RefusalError.because(code, None, f"{lead}: {'; '.join(faults[:_MOST_REASONS])}.")


def _worst(model: JointModel) -> str:
    r_hats = {name: estimate.r_hat for name, estimate in model.header.parameters.items()}
    unmixed = [name for name in r_hats if r_hats[name] > convergence.MAX_R_HAT]
    return f", least of all for {max(unmixed, key=r_hats.__getitem__)}" if unmixed else ""


def _reason(content: bytes, error: ModelFileError) -> str:
    if not isinstance(error.__cause__, SafetensorError):
        return str(error)
    if content[8:10] == b'{"':
        return "The file is cut short or damaged. Copy it again from where it was made."
    return "This is not a model file. `psacast fit` and `psacast import-posterior` write them."


def _nonsense(model: ServedModel) -> Iterator[str]:
    """A refusal is no fault in itself: a small cohort may have had no men like some of these.

    The rising man is judged behind the guard, which would withhold just the risks that are too low.
    """
    rising_risks, answered = [], False
    for baseline in BASELINES:
        man, rising = PanelMan(baseline, SETTLED), PanelMan(baseline, FAST_RISE)
        settled = man.ask(model)
        untested = man.ask(model, psa=[], as_of=RADIOTHERAPY_END)
        faults: list[str] = []
        if isinstance(untested, Prediction):
            faults += _untested_faults(untested, BASELINES[baseline]["baseline_psa"])
        if isinstance(settled, Prediction):
            faults += _settled_faults(settled)
            risk, with_adt = rising.unguarded_risks(model)
            faults += _rising_faults(risk, with_adt, settled.recurrence.probability)
            rising_risks.append(risk)
            answered = answered or isinstance(rising.ask(model), Prediction)
        elif RISING_BEYOND_MODEL in settled.errors:
            faults.append("a settled PSA is taken for a rise beyond the model")
        yield from (f"{fault} ({baseline})" for fault in faults)
    if not answered:
        yield "there is no man for whom it gives a risk with both a settled and a rising PSA"
    elif len(rising_risks) == len(BASELINES) and (
        rising_risks[-1] < LEAST_RATIO_FOR_WORSE_CANCER * rising_risks[0]
    ):
        yield "a higher stage and grade get a far lower risk"


def _in_a_year(prediction: Prediction) -> ForecastPoint:
    return [p for p in prediction.psa_forecast if (p.date - prediction.as_of).days < 370][-1]


def _untested_faults(prediction: Prediction, baseline_psa: float) -> Iterator[str]:
    psa = _in_a_year(prediction)
    if psa.median > baseline_psa or psa.upper > HIGHEST_FIRST_YEAR_PSA:
        yield f"PSA a year after radiotherapy is forecast as {psa.median:g}, up to {psa.upper:g}"


def _settled_faults(prediction: Prediction) -> Iterator[str]:
    risk, psa = prediction.recurrence.probability, _in_a_year(prediction)
    if risk > HIGHEST_SETTLED_RISK:
        yield f"a settled PSA gets a risk of {risk:.0%}"
    if prediction.recurrence_with_salvage_adt.probability > ADT_RATIO[1] * risk + 1e-4:
        yield "salvage ADT more than doubles the risk"
    low, high = SETTLED_FORECAST
    if not low <= psa.median <= high or psa.upper - psa.lower < NARROWEST_BAND:
        band = f"{psa.median:g} ({psa.lower:g} to {psa.upper:g})"
        yield f"a PSA settled at 0.5 is forecast as {band} in a year"


def _rising_faults(risk: float, with_adt: float, settled: float) -> Iterator[str]:
    if not risk > max(settled, LOWEST_RISING_RISK):
        yield f"a fast rise in PSA gets a risk of {risk:.1%}, and a settled PSA {settled:.1%}"
    elif with_adt < ADT_RATIO[0] * risk:
        yield "salvage ADT removes over 99% of the risk"
