"""The default estimator: inverse-probability weighting, augmented by outcome models.

Each man gets a score under each regime, whose mean is the estimate:

    score = V(first row) + sum over rows of W (V(next row) - V(row)) + W' (observed - V(prompt))

V is the expected outcome under the regime. At the test that prompts ADT it comes from the hazard
model, and before that from regressions run backwards in time, each leaving out the man himself. W
is the weight for having stayed untreated and followed, and W' that for having started on time too.
With untruncated weights the mean is consistent if the weights or the outcome models are right
(Bang and Robins 2005). Whatever weight is truncated away passes to the outcome models.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from models.arrays import Bools, Floats, Ints
from models.cohort.records import Tests
from models.regimes.backward import Regression, describe
from models.regimes.outcome import STEP_YEARS, Outcome, fit_outcome
from models.regimes.started import CENSORING_CAP, LOST, ON_ADT, RISK, if_started, recurring_at
from models.regimes.study import Adherence, Curves, Study
from models.weights.cumulative import SMALLEST_CHANCE, cumulative_weights, truncate
from models.weights.treatment import share_begun

CAP = 10.0
"""The largest adherence weight."""
_ROWS_AT_ONCE = 128


@dataclass(frozen=True)
class Scores:
    """The men untreated and free of recurrence at some time, scored from then on."""

    times: Floats
    at_risk: Bools
    values: Floats
    """(men, thresholds + 1, outcomes, times)."""
    adherence: Adherence
    left_to_model: Floats
    """(men, thresholds + 1): the weight at his prompting test that no observed start makes up."""
    prompt: Ints
    """(men, thresholds + 1): the place of that test in `gradient`."""
    gradient: Floats
    outcome: Outcome

    def curves(self, members: Bools) -> Curves:
        """Average over some men at risk. Errors include the hazard model's, by the delta method."""
        values, count = self.values[members], members.sum()
        mean = values.mean(axis=0, dtype=float)
        man, regime = np.nonzero(self.left_to_model * members[:, None])
        tests, times, size = self.gradient.shape
        reliance = sparse.csr_array(
            (self.left_to_model[man, regime] / count, (regime, self.prompt[man, regime])),
            (len(mean), tests),
            dtype=np.float32,
        )
        gradient = (reliance @ self.gradient.reshape(tests, times * size)).reshape(-1, size)
        influence = self.outcome.influence.astype(np.float32) @ gradient.T
        influence = influence.reshape(len(members), len(mean), times)
        influence[members] += (values[:, :, LOST] - mean[:, LOST]) / count
        return Curves(self.times, mean[:, RISK], mean[:, LOST], mean[:, ON_ADT], influence)


@dataclass(frozen=True)
class _Path:
    """Each row's weights for having come that far untreated and under follow-up."""

    active: Bools
    """The row lies at least partly in the time analysed."""
    complete: Bools
    """He got through it untreated, and what came next is known."""
    untreated_before: Floats
    untreated_after: Floats
    """0 if he started ADT in the row."""
    followed_before: Floats
    followed_after: Floats

    @classmethod
    def of(cls, study: Study, since: float, until: float) -> "_Path":
        visits, chance = study.visits, study.chance_before_next
        active = ((visits.stop > since) | (visits.years >= since)) & (visits.years < until)
        entry, end = np.maximum(visits.years, since), np.minimum(visits.stop, until)
        # Only the part of the chance of starting that falls in the time seen counts.
        waits = visits.wait[visits.starts]
        gone = np.where(visits.years < since, share_begun(waits, since - visits.years), 0)
        due = np.where(visits.last, share_begun(waits, end - visits.years), 1)
        stay = np.where(active, (1 - chance * due) / np.maximum(1 - chance * gone, 1e-9), 1)
        remain = np.where(active, 1 / study.censoring.weight(visits.man, entry, end), 1)
        stay, remain = np.maximum([stay, remain], SMALLEST_CHANCE)
        untreated, followed = (cumulative_weights(c, visits.man) for c in (stay, remain))
        stayed = ~visits.starts | (end == until)
        return cls(
            active,
            stayed & (~visits.last | visits.patients.recurred[visits.man] | (end == until)),
            untreated * stay,
            untreated * stayed,
            truncate(followed * remain, cap=CENSORING_CAP),
            truncate(followed, cap=CENSORING_CAP),
        )


class Augmented:
    """The outcome models for one study, ready to score men from any time, up to some `times`."""

    def __init__(self, study: Study, tests: Tests, times: Floats) -> None:
        self.study, self.times = study, times
        self.outcome = fit_outcome(study.visits, tests)
        self.started = if_started(study, self.outcome, times)
        self.columns = describe(self.outcome)

    def scores(self, since: float = 0, times: Floats | None = None) -> Scores:
        """Score regimes that begin at a time, at all of the prepared times or some of them."""
        study, visits, started = self.study, self.study.visits, self.started
        times = self.times if times is None else times
        wanted, path = np.searchsorted(self.times, times), _Path.of(study, since, times[-1])
        prompts, waiting = study.prompts(since)
        waiting &= path.active[:, None]
        expected = started.expected[..., wanted]
        total = self._before_prompt(path, prompts, waiting & ~prompts, expected, since, times)

        row, regime = np.nonzero(prompts & waiting)
        man, place = visits.man[row], started.position[row]
        arrived, followed = path.untreated_before[row], path.followed_before[row]
        on_time = study.in_grace[row] / np.maximum(study.chance_in_grace[row], SMALLEST_CHANCE)
        weight = followed * truncate(arrived * on_time, cap=CAP)
        total[man, regime] += weight[:, None, None] * started.residual[..., wanted][place]

        raw, left = np.zeros((2, *total.shape[:2]))
        prompt, at_risk = np.zeros(raw.shape, dtype=int), np.zeros(len(raw), dtype=bool)
        final = np.flatnonzero(path.active)[np.diff(visits.man[path.active], append=-1) != 0]
        at_risk[visits.man[final]] = True
        raw[at_risk] = path.untreated_after[final, None]
        raw[man, regime], prompt[man, regime] = arrived * on_time, place
        left[man, regime] = followed * truncate(arrived, cap=CAP) - weight
        adherence, gradient = Adherence(raw, truncate(raw, cap=CAP)), started.gradient[:, wanted]
        return Scores(times, at_risk, total, adherence, left, prompt, gradient, self.outcome)

    def _before_prompt(
        self,
        path: _Path,
        prompts: Bools,
        waits: Bools,
        expected: Floats,
        since: float,
        times: Floats,
    ) -> Floats:
        """Give each score but for its last term, walking back from each man's last row."""
        visits, men = self.study.visits, self.study.visits.patients
        value = recurring_at(np.where(men.recurred, men.followup, np.inf), times)
        value = value.astype(np.float32)[:, None].repeat(prompts.shape[1], axis=1)
        total = np.zeros_like(value)
        weight = truncate(path.untreated_after, cap=CAP) * path.followed_after * path.complete
        period = np.where(visits.first | (visits.years < since), -1, visits.years // STEP_YEARS)
        for current in np.unique(period[path.active])[::-1]:
            rows = np.flatnonzero(path.active & (period == current))
            model = Regression(self.columns, visits.man, rows, path.complete, value)
            for now in _latest_first(rows, visits.man):
                man, ahead = visits.man[now], times - np.maximum(visits.years[now, None], since)
                most = np.stack([ahead > 0, ahead, ahead], axis=1).clip(0).astype(np.float32)
                fitted = model.predict(now)
                np.minimum(np.maximum(fitted, 0, out=fitted), most[:, None], out=fitted)
                surprise = value[man]
                surprise -= fitted
                surprise *= (weight[now, None] * waits[now]).astype(np.float32)[..., None, None]
                total[man] += surprise
                row, regime = np.nonzero(prompts[now])
                fitted[row, regime] = expected[self.started.position[now[row]]]
                value[man] = fitted
        total += value
        return total


def _latest_first(rows: Ints, man: Ints) -> Iterator[Ints]:
    """Yield rows in blocks that fit the processor's cache, each man's later before his earlier."""
    while len(rows):
        last = np.diff(man[rows], append=-1) != 0
        yield from np.array_split(rows[last], 1 + last.sum() // _ROWS_AT_ONCE)
        rows = rows[~last]
