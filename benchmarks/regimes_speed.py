"""CPU time and memory of the default regime estimator, beside the paper's one forest in R.

python -m benchmarks.regimes_speed [--rscript PATH]
"""

import argparse
import resource
import subprocess
import tempfile
import time

import numpy as np

from app.prediction.regime_record import RegimeRequest
from app.prediction.regimes import for_man
from app.prediction.request import EXAMPLE
from app.prediction.served import ServedModel
from app.reading.model import read_model
from models.regimes.estimate import Analysis
from models.regimes.plan import Plan
from models.simulation.observe import simulate
from models.weights.treatment import learner_for
from models.weights.visits import visits_of

MEN = 2800
R_FOREST = """
d <- as.matrix(read.table(commandArgs(TRUE)[1]))
grow <- function() randomForest::randomForest(d[, -1], d[, 1], ntree = 1000, mtry = 2)
cat(sum(system.time(suppressWarnings(grow()))[1:2]))
"""


def one_man():
    """Time the answer for one man, from request to JSON."""
    model, seconds = ServedModel(read_model()), []
    for seed in range(200):
        started = time.process_time()
        request = RegimeRequest.model_validate(EXAMPLE | {"seed": seed})
        for_man(model, model.regimes, request).model_dump_json()
        seconds.append(time.process_time() - started)
    median, slow = 1000 * np.percentile(seconds, [50, 95])
    print(f"one man: median {median:.1f} ms, 95th percentile {slow:.1f} ms")


def cohort_of(men):
    """Time all thresholds with intervals, and then the groups that a model file also holds."""
    cohort, started = simulate(men, 1)[0], time.process_time()
    analysis = Analysis(cohort, Plan())
    population, middle = analysis.population(), time.process_time()
    analysis.results(population)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    print(
        f"{men} men: {middle - started:.2f} s, and {time.process_time() - middle:.2f} s more for "
        f"the groups; peak memory {peak:.2f} GB"
    )


def r_forest(rscript):
    """Time R's forest on the same rows and columns that our forest gets."""
    visits = visits_of(simulate(MEN, 1)[0])
    _, x = learner_for("forest", visits, np.arange(len(visits)), visits.years, 1000)
    with tempfile.NamedTemporaryFile() as table:
        np.savetxt(table.name, np.column_stack([visits.starts, x]))
        seconds = subprocess.check_output([rscript, "-e", R_FOREST, table.name], text=True)
    print(f"R randomForest, {MEN} men, {len(visits)} rows: {seconds} s")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rscript", help="Rscript, with randomForest installed.")
    options = parser.parse_args()
    one_man()
    for men in (MEN, MEN, MEN, 10 * MEN):
        cohort_of(men)
    if options.rscript:
        r_forest(options.rscript)
