"""A cohort laid out as the arrays that the likelihood reads."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from models.arrays import Floats, Ints
from models.bootstrap import resample
from models.cohort.clinical import log_psa
from models.cohort.covariates import design
from models.cohort.records import Cohort
from models.joint.fit.lanes import distinct, in_slots, side_by_side
from models.joint.fit.pilot import Pilot
from models.joint.fit.rows import lay_rows
from models.joint.quadrature import nodes
from models.joint.specification import Specification
from models.joint.student import log_cdf_table
from models.survival.spells import Spells


class Data(NamedTuple):
    """The likelihood's arguments after the parameters, in order. `lanes` explains their layout.

    A man has one row for each way in which he may take off. Tests and nodes belong to rows.
    """

    first_row: Ints
    row_log_weight: Floats
    row_shares: Ints
    x: Floats
    anchor: Floats
    change: Floats
    """`pull` beside `spread`."""
    pilot_deviation: Floats
    """The row's effects less their expected values, by the pilot."""
    first_test: Ints
    tests: Floats
    """The basis, and the log PSA less what a take-off adds."""
    measured: Ints
    """How many PSAs the cohort has that are not limits."""
    limit_row: Ints
    limits: Floats
    log_cdf: Floats
    first_node: Ints
    node_copy: Ints
    nodes: Floats
    """Quadrature points and recurrences, grouped by step of the baseline: the bases of level and
    slope, what a take-off adds to each, the weight, 1 for a recurrence, and 1 on ADT. Most slots
    are the same in many blocks. With one copy of each, a large cohort stays in the CPU's cache."""


@dataclass(frozen=True)
class Design:
    """The data, and the centres that make the parameters nearly uncorrelated."""

    specification: Specification
    data: Data
    pilot: Pilot
    x: Floats
    """Centred on the cohort, intercept first."""
    x_centre: Floats
    hazard_centre: Floats
    """The mean at recurrence of the hazard's terms: centred covariates, level, slope and ADT."""
    log_crude_hazard: float


def like_with_like(specification: Specification, cohort: Cohort) -> Cohort:
    """Order the men so that those who share a block need the same slots, and few stand empty."""
    men = cohort.patients
    rule = nodes(np.zeros(len(men)), men.followup, specification.cuts)
    tests = np.bincount(cohort.tests.man[~cohort.tests.below_limit], minlength=len(men))
    within = np.where(men.treated, men.salvage_adt_start, tests)
    order = np.lexsort((within, men.recurred, np.bincount(rule.span), men.treated))
    return resample(cohort, order)


def lay_out(specification: Specification, cohort: Cohort) -> Design:
    """Prepare a cohort of complete men, some of whom recurred, for fitting."""
    men, trajectory = cohort.patients, specification.trajectory
    x = design(men, specification.covariates)
    x_centre = np.concatenate([[0], x[:, 1:].mean(axis=0)])
    pilot, rows = lay_rows(specification, cohort, x - x_centre)
    by_row = resample(cohort, rows.man)
    tests, spells = by_row.tests, Spells.of(by_row.patients)

    rule = nodes(spells.start, spells.stop, specification.cuts)
    ended = spells.man[spells.event]
    spell = np.concatenate([rule.span, np.flatnonzero(spells.event)])
    row, on_adt = spells.man[spell], spells.on_adt[spell]
    years = np.concatenate([rule.years, spells.stop[spells.event]])
    weight = np.concatenate([rule.weight, np.zeros(len(ended))])
    level, slope = trajectory.linear.level(years), trajectory.linear.slope(years)
    added = np.column_stack(
        [np.vecdot(basis(years), rows.added[row]) for basis in (trajectory.level, trajectory.slope)]
    )
    test_added = np.vecdot(trajectory.level(tests.years), rows.added[tests.man])

    # One row for each man who recurred gives the hazard's terms at his recurrence.
    event = np.flatnonzero(weight == 0)
    cases, first, ways = np.unique(rows.man[ended], return_index=True, return_counts=True)
    event = event[first + (ways - 1) // 2]
    effects = pilot.effects[cases]
    levels = specification.link(np.vecdot(level[event], effects) + added[event, 0])
    slopes = np.minimum(np.vecdot(slope[event], effects) + added[event, 1], trajectory.steepest)
    terms = np.column_stack([(x - x_centre)[cases, 1:], levels, slopes, on_adt[event]])

    readings = np.column_stack(
        [trajectory.linear.level(tests.years), log_psa(tests.psa) - test_added]
    )
    limit = tests.below_limit
    points = np.column_stack([level, slope, added, weight, weight == 0, on_adt])
    steps = len(specification.hazard_steps) + 1
    first_node, slots = in_slots(points, row, len(rows.man), specification.step_of(years), steps)
    row_x = (x - x_centre)[rows.man]
    expected = row_x @ pilot.mean.T
    data = Data(
        np.searchsorted(rows.man, np.arange(len(men) + 1)),
        rows.log_weight,
        rows.shares,
        side_by_side(row_x),
        side_by_side(rows.anchor),
        side_by_side(np.concatenate([rows.pull, rows.spread], axis=2)),
        side_by_side(rows.anchor + np.matvec(rows.pull, expected) - expected),
        *in_slots(readings[~limit], tests.man[~limit], len(rows.man)),
        np.array([(~cohort.tests.below_limit).sum()]),
        tests.man[limit],
        readings[limit].astype(np.float32),
        log_cdf_table(specification.error_df),
        first_node,
        *distinct(slots),
    )
    return Design(
        specification=specification,
        data=Data._make(map(np.ascontiguousarray, data)),
        pilot=pilot,
        x=x - x_centre,
        x_centre=x_centre,
        hazard_centre=terms.mean(axis=0),
        log_crude_hazard=float(np.log(len(cases) / men.followup.sum())),
    )
