"""The validation report's hazard ratio when the model is right, with and without salvage ADT."""

import time

import numpy as np

from app.prediction.cohort import Scorer
from app.prediction.served import ServedModel
from app.reading.model import read_model
from app.validation.run import predictions
from models.simulation.men import draw_men
from models.simulation.observe import observe, usual_care
from models.simulation.reference import Truth
from models.validation.landmark import _departures
from models.validation.outcomes import FollowUp
from models.validation.scoring import Resampler

if __name__ == "__main__":
    model = read_model()
    rng, scorer = np.random.default_rng(2), Scorer(ServedModel(model), 3, 0)
    men = draw_men(10_000, Truth(model.header.specification, model.draws.mean()), rng)
    for name, adt in (("No ADT", np.full(10_000, np.inf)), ("Usual care", usual_care(men, rng))):
        cohort = observe(men, adt)
        followed = FollowUp(cohort, "weight" if cohort.patients.treated.any() else "censor")
        predicted, _ = predictions(scorer, cohort, 3), followed.after(3, 6)
        started = time.process_time()
        groups = _departures(predicted, followed, Resampler(200, 0))
        missed = [not p.lower <= 0 <= p.upper for g in groups for p in g.log_ratio]
        print(
            name, groups[0].observed, groups[0].expected, f"{time.process_time() - started:.1f} s"
        )
        print(
            [round(p.estimate, 2) for p in groups[0].log_ratio],
            sum(missed),
            len(missed),
            flush=True,
        )
