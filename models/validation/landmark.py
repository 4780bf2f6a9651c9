"""Everything that is measured at one landmark."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from models.arrays import Floats, Ints
from models.cohort.covariates import GLEASON_GROUPS, STAGE_GROUPS
from models.errors import InputError
from models.peann.offset import departures
from models.peann.results import Departure
from models.validation import scoring
from models.validation.outcomes import FollowUp, Handling, Outcomes
from models.validation.results import Group, Landmark, Subgroup
from models.validation.scoring import Resampler
from models.variables import Variable

RISK_CUTS = (0.025, 0.1, 0.3)
FEWEST_EVENTS = 10
_GROUP_NAMES = ("up to 2.5%", "2.5% to 10%", "10% to 30%", "over 30%")
_EVENTS_IN_A_BIN = 20


@dataclass(frozen=True)
class Predictions:
    """The joint model's answers for the men at risk at a landmark."""

    landmark: float
    horizon: float
    men: Ints
    """Their positions in the cohort."""
    status: NDArray[np.str_]
    """`ok`, or the reason why he has no risk."""
    risk: Floats
    risk_by_time: Floats
    """(men, even steps up to the horizon)."""
    later_tests: Floats
    later_tests_in_band: Floats


def measure(
    predictions: Predictions,
    rivals: Mapping[str, Floats],
    followed: Mapping[Handling, FollowUp],
    resampler: Resampler,
) -> Landmark:
    """Score the predictions, with salvage ADT handled in the first of the given ways.

    `rivals` holds other models' risks for every man of the cohort.
    """
    landmark, horizon, ok = predictions.landmark, predictions.horizon, predictions.status == "ok"
    every_way = {way: f.outcomes(predictions.men, landmark, horizon) for way, f in followed.items()}
    way, everyone = next(iter(every_way.items()))
    outcomes, men, risk = everyone.take(ok), predictions.men[ok], predictions.risk[ok]
    _require_enough(outcomes, predictions)

    risks = {"joint": risk} | {name: rival[men] for name, rival in rivals.items()}
    models, differences = scoring.score(risks, outcomes, resampler)
    inside, tests = predictions.later_tests_in_band[ok], predictions.later_tests[ok]

    def groups(names: list[str], index: Ints) -> list[Group]:
        return [
            scoring.group(name, risk[index == i], outcomes.take(index == i), horizon, resampler)
            for i, name in enumerate(names)
        ]

    patients, subgroups = followed[way].cohort.patients, []
    for names, column in ((STAGE_GROUPS, patients.t_stage), (GLEASON_GROUPS, patients.gleason)):
        label = np.array([names[int(value)] for value in column[men]])
        for name in dict.fromkeys(names.values()):
            part = label == name
            scores = scoring.score({"joint": risk[part]}, outcomes.take(part), resampler)[0]
            subgroups.append(
                Subgroup(
                    **dict(scores["joint"]),
                    name=name,
                    patients=int(part.sum()),
                    events=int(outcomes.case[part].sum()),
                    psa_band_coverage=scoring.coverage(inside[part], tests[part], resampler),
                )
            )

    bins = _bins(risk, int(np.clip(outcomes.case.sum() // _EVENTS_IN_A_BIN, 3, 10)))
    return Landmark(
        landmark_years=landmark,
        at_risk=len(ok),
        patients=len(men),
        events=int(outcomes.case.sum()),
        models=models,
        differences=differences,
        psa_band_coverage=scoring.coverage(inside, tests, resampler),
        risk_groups=groups(list(_GROUP_NAMES), np.searchsorted(RISK_CUTS, risk)),
        calibration_curve=groups([f"bin {i + 1}" for i in range(bins.max() + 1)], bins),
        decision_curve=scoring.decision_curve(risks, outcomes, resampler),
        subgroups=subgroups,
        hazard_departures=_departures(predictions, followed[way], resampler),
        by_salvage_adt={
            other: models["joint"]
            if other == way
            else scoring.score({"joint": risk}, found.take(ok), resampler)[0]["joint"]
            for other, found in every_way.items()
        },
        treated_men_unmatched=outcomes.unmatched,
        without_risk=[
            scoring.group(code, None, everyone.take(predictions.status == code), horizon, resampler)
            for code in np.unique(predictions.status[~ok]).tolist()
        ],
    )


def _departures(
    predictions: Predictions, followed: FollowUp, resampler: Resampler
) -> list[Departure]:
    ok, start, patients = predictions.status == "ok", predictions.landmark, followed.cohort.patients
    men, curves, end = (
        predictions.men[ok],
        predictions.risk_by_time[ok],
        start + predictions.horizon,
    )
    spells = followed.after(start, end)
    spells = spells.take(np.isin(spells.man, men))
    spells = replace(spells, man=np.searchsorted(men, spells.man))
    variables = [
        Variable("risk", 1.0 * np.searchsorted(RISK_CUTS, predictions.risk[ok]), _GROUP_NAMES)
    ]
    for name, names, column in (
        ("stage", STAGE_GROUPS, patients.t_stage),
        ("grade", GLEASON_GROUPS, patients.gleason),
    ):
        levels = tuple(dict.fromkeys(names.values()))
        codes = np.array([levels.index(names[int(value)]) for value in column[men]], float)
        variables.append(Variable(name, codes, levels))
    edges = np.linspace(start, end, curves.shape[1] + 1)
    return departures(spells, edges, curves, variables, resampler.samples, resampler.seed)


def _bins(risk: Floats, count: int) -> Ints:
    """Group men in order of risk, so that each group is expected to have as many events."""
    ordered = np.sort(risk)
    ends = np.searchsorted(ordered.cumsum(), ordered.sum() * np.arange(1, count) / count)
    return np.unique(np.searchsorted(ordered[ends], risk), return_inverse=True)[1]


def _require_enough(outcomes: Outcomes, predictions: Predictions) -> None:
    start, end = predictions.landmark, predictions.landmark + predictions.horizon
    if not len(outcomes.case):
        reasons = ", ".join(np.unique(predictions.status))
        advice = " Shorten the horizon or the landmark." * ("beyond_followup" in reasons)
        raise InputError(f"Nobody at risk at year {start:g} got a risk ({reasons}).{advice}")
    for count, what in (
        (outcomes.case.sum(), f"recurred by year {end:g}"),
        (outcomes.control.sum(), f"were followed to year {end:g} without recurring"),
    ):
        if count < FEWEST_EVENTS:
            raise InputError(
                f"Too few events to validate: of the {len(outcomes.case)} men scored at year "
                f"{start:g}, {count} {what}, and at least {FEWEST_EVENTS} are needed."
            )
