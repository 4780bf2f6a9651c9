"""Follow-up reweighted so that the start of salvage ADT no longer depends on PSA."""

import numpy as np

from models.arrays import Floats
from models.survival.spells import Spells
from models.weights.cumulative import cumulative_weights
from models.weights.visits import Visits


def weighted_spells(visits: Visits, chance: Floats, numerator: Floats | None = None) -> Spells:
    """Weight follow-up by the chance of each decision about ADT so far.

    `chance` and `numerator` are each row's chance that ADT starts: under usual care, and in the
    world that the weights stand for. With no numerator that is a world without ADT, and time on
    ADT is left out. Staying untreated after a test counts from when ADT would typically have begun.
    """
    men, man = visits.patients, visits.man
    wanted = np.zeros(len(visits)) if numerator is None else numerator
    after = cumulative_weights(1 - chance, man, 1 - wanted)
    before = np.where(visits.first, 1, np.roll(after, 1))
    wait = np.median(visits.wait[visits.starts]) if visits.starts.any() else 0
    decided = np.minimum(visits.years + wait, visits.stop)
    end = np.where(visits.starts & (numerator is not None), men.followup[man], visits.stop)
    treated = before * cumulative_weights(chance, np.arange(len(visits)), wanted)

    # Each row gives up to three spells: awaiting the decision, left untreated, and on ADT.
    start = np.column_stack([visits.years, decided, visits.stop]).ravel()
    stop = np.column_stack([decided, visits.stop, end]).ravel()
    row, part = np.divmod(np.arange(len(start)), 3)
    event = men.recurred[man[row]] & (stop == men.followup[man[row]])
    weight = np.column_stack([before, after, treated]).ravel()
    return Spells(man[row], start, stop, event, part == 2, weight).take(stop > start)
