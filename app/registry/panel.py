"""A fixed panel of invented men, on whom a model is tried before anyone relies on it."""

import datetime
from dataclasses import dataclass
from typing import Any

from app.prediction.notices import RefusalError
from app.prediction.predict import predict
from app.prediction.record import Prediction
from app.prediction.request import PredictionRequest, parse_request
from app.prediction.served import ServedModel
from app.prediction.timeline import timeline
from models.joint.predict import forecast
from models.joint.predict.sampler import sample

RADIOTHERAPY_END = datetime.date(2015, 1, 15)
BASELINES: dict[str, dict[str, Any]] = {
    "T1, Gleason 6, PSA 6": {"t_stage": "T1", "gleason": 6, "baseline_psa": 6},
    "T2, Gleason 7, PSA 10": {"t_stage": "T2", "gleason": 7, "baseline_psa": 10},
    "T3, Gleason 8, PSA 20": {"t_stage": "T3", "gleason": 8, "baseline_psa": 20},
}
SETTLED, FAST_RISE = "settles at 0.5", "rises fast to 8"
COURSES = {
    SETTLED: (2.0, 1.1, 0.8, 0.6, 0.5, 0.5),
    "rises slowly to 1.9": (2.4, 1.4, 1.2, 1.3, 1.6, 1.9),
    FAST_RISE: (2.6, 2.0, 2.3, 3.3, 5.1, 8.0),
}
"""A PSA every six months for three years."""


@dataclass(frozen=True)
class PanelMan:
    """One of the baselines with one of the courses."""

    baseline: str
    course: str

    def __str__(self) -> str:
        return f"{self.baseline}; then {self.course}"

    def ask(self, model: ServedModel, **changes: Any) -> Prediction | RefusalError:
        """Predict his next three years, as a man of the model's own population."""
        try:
            return predict(model, self._request(model, **changes))
        except RefusalError as refusal:
            return refusal

    def unguarded_risks(self, model: ServedModel) -> tuple[float, float]:
        """Give his risk without and with salvage ADT, even where the guard would withhold it."""
        request = self._request(model)
        posterior = sample(model.population, timeline(request).man, request.seed)
        hazard = forecast.hazard_within(posterior, request.horizon_years)
        treated = forecast.with_salvage_adt(posterior, hazard)
        return float(forecast.risk(hazard).centre[0]), float(forecast.risk(treated).centre[0])

    def _request(self, model: ServedModel, **changes: Any) -> PredictionRequest:
        psa = [
            {"date": RADIOTHERAPY_END + datetime.timedelta(183 * visit), "value": value}
            for visit, value in enumerate(COURSES[self.course], 1)
        ]
        document = {
            **BASELINES[self.baseline],
            "radiotherapy_end": RADIOTHERAPY_END,
            "dose_gy": 72,
            "age": 70,
            "initial_adt": model.header.population == "radiotherapy_with_adt",
            "psa": psa,
            "as_of": psa[-1]["date"],
        }
        return parse_request(document | changes)


PANEL = tuple(PanelMan(baseline, course) for baseline in BASELINES for course in COURSES)
