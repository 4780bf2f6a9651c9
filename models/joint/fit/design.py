"""A cohort laid out as the flat arrays that the likelihood reads."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from models.arrays import Floats, Ints
from models.cohort.clinical import log_psa
from models.cohort.covariates import design
from models.cohort.records import Cohort
from models.joint.fit.pilot import Pilot
from models.joint.fit.rows import lay_rows
from models.joint.quadrature import nodes
from models.joint.specification import Specification
from models.joint.student import log_cdf_table


class Data(NamedTuple):
    """The likelihood's arguments after the parameters, in order.

    A node is a quadrature point, or a recurrence: then its weight is 0 and `node_event` is 1.
    Tests and nodes belong to rows, of which a man has one for each way in which he may take off.
    """

    x: Floats
    """Centred on the cohort, intercept first."""
    hazard_x: Floats
    hazard_centre: Floats
    """The mean at recurrence of the hazard's terms: covariates, PSA level, PSA slope and ADT."""
    first_row: Ints
    row_log_weight: Floats
    row_shares: Ints
    anchor: Floats
    pull: Floats
    spread: Floats
    first_test: Ints
    test_basis: Floats
    test_level: Floats
    test_below_limit: Ints
    first_node: Ints
    node_level_basis: Floats
    node_slope_basis: Floats
    node_added: Floats
    """(nodes, 2): what a take-off adds to the level and the slope."""
    node_weight: Floats
    node_event: Floats
    node_step: Ints
    node_on_adt: Floats
    log_cdf: Floats


@dataclass(frozen=True)
class Design:
    """The data, and the centres that make the parameters nearly uncorrelated."""

    specification: Specification
    data: Data
    pilot: Pilot
    x_centre: Floats
    at_recurrence: Floats
    """The hazard's centred terms at each recurrence, by the pilot's effects."""
    log_crude_hazard: float


def lay_out(specification: Specification, cohort: Cohort) -> Design:
    """Prepare a cohort of complete men, some of whom recurred, for fitting."""
    men, tests, trajectory = cohort.patients, cohort.tests, specification.trajectory
    x = design(men, specification.covariates)
    x_centre = np.concatenate([[0], x[:, 1:].mean(axis=0)])
    pilot, rows = lay_rows(specification, cohort, x - x_centre)
    each_row = np.arange(len(rows.man) + 1)
    counts = np.diff(cohort.first_test)[rows.man]
    first_test = np.append(0, counts.cumsum())
    test_row = each_row[:-1].repeat(counts)
    test = np.arange(len(test_row)) + (cohort.first_test[rows.man] - first_test[:-1])[test_row]

    # Spans 2i and 2i + 1 are row i's time before and after salvage ADT began.
    followup = men.followup[rows.man]
    switch = np.minimum(men.salvage_adt_start[rows.man], followup)
    starts = np.column_stack([np.zeros(len(switch)), switch]).ravel()
    rule = nodes(starts, np.column_stack([switch, followup]).ravel(), specification.cuts)
    ended = np.flatnonzero(men.recurred[rows.man])
    span = np.concatenate([rule.span, 2 * ended + (switch < followup)[ended]])
    order = np.argsort(span, kind="stable")
    row, on_adt = np.divmod(span[order], 2)
    years = np.concatenate([rule.years, followup[ended]])[order]
    weight = np.concatenate([rule.weight, np.zeros(len(ended))])[order]
    level, slope = trajectory.linear.level(years), trajectory.linear.slope(years)
    added = np.column_stack(
        [np.vecdot(basis(years), rows.added[row]) for basis in (trajectory.level, trajectory.slope)]
    )
    test_added = np.vecdot(trajectory.level(tests.years)[test], rows.added[test_row])

    # One row for each man who recurred gives the hazard's terms at his recurrence.
    event = np.flatnonzero(weight == 0)
    cases, first, ways = np.unique(rows.man[ended], return_index=True, return_counts=True)
    event = event[first + (ways - 1) // 2]
    effects = pilot.effects[cases]
    levels = specification.link(np.vecdot(level[event], effects) + added[event, 0])
    slopes = np.minimum(np.vecdot(slope[event], effects) + added[event, 1], trajectory.steepest)
    terms = np.column_stack([x[cases, 1:], levels, slopes, on_adt[event]])

    data = Data(
        x=x - x_centre,
        hazard_x=x[:, 1:],
        hazard_centre=terms.mean(axis=0),
        first_row=np.searchsorted(rows.man, np.arange(len(men) + 1)),
        row_log_weight=rows.log_weight,
        row_shares=rows.shares,
        anchor=rows.anchor,
        pull=rows.pull,
        spread=rows.spread,
        first_test=first_test,
        test_basis=trajectory.linear.level(tests.years)[test],
        test_level=log_psa(tests.psa)[test] - test_added,
        test_below_limit=tests.below_limit[test].astype(np.int8),
        first_node=np.searchsorted(row, each_row),
        node_level_basis=level,
        node_slope_basis=slope,
        node_added=added,
        node_weight=weight,
        node_event=(weight == 0).astype(float),
        node_step=specification.step_of(years),
        node_on_adt=on_adt.astype(float),
        log_cdf=log_cdf_table(specification.error_df),
    )
    return Design(
        specification=specification,
        data=Data._make(map(np.ascontiguousarray, data)),
        pilot=pilot,
        x_centre=x_centre,
        at_recurrence=terms - terms.mean(axis=0),
        log_crude_hazard=float(np.log(len(cases) / men.followup.sum())),
    )
