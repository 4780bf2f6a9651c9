"""The part of the result page that sets out when hormone therapy might start."""

from markupsafe import Markup

from app.prediction.request import PredictionRequest
from app.prediction.served import ServedModel


def regime_section(model: ServedModel, request: PredictionRequest) -> Markup:
    """Give the section for one man: empty, since no model holds regime results."""
    return Markup()
