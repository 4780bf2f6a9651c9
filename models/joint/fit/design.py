"""A cohort laid out as the flat arrays that the likelihood reads."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from models.arrays import Floats, Ints
from models.cohort.clinical import log_psa
from models.cohort.covariates import design
from models.cohort.records import Cohort
from models.joint.fit.pilot import Pilot, fit_pilot
from models.joint.quadrature import nodes
from models.joint.specification import Specification
from models.joint.student import log_cdf_table


class Data(NamedTuple):
    """The likelihood's arguments after the parameters, in order.

    A node is a quadrature point, or a recurrence: then its weight is 0 and `node_event` is 1.
    """

    x: Floats
    """Centred on the cohort, intercept first."""
    hazard_x: Floats
    hazard_centre: Floats
    """The mean at recurrence of the hazard's terms: covariates, PSA level, PSA slope and ADT."""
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
    pilot = fit_pilot(specification, tests, x - x_centre)

    # Spans 2i and 2i + 1 are man i's time before and after salvage ADT began.
    switch = np.minimum(men.salvage_adt_start, men.followup)
    starts = np.column_stack([np.zeros(len(men)), switch]).ravel()
    ends = np.column_stack([switch, men.followup]).ravel()
    rule = nodes(starts, ends, specification.hazard_steps)
    cases = np.flatnonzero(men.recurred)
    span = np.concatenate([rule.span, 2 * cases + (switch < men.followup)[cases]])
    order = np.argsort(span, kind="stable")
    man, on_adt = np.divmod(span[order], 2)
    years = np.concatenate([rule.years, men.followup[cases]])[order]
    weight = np.concatenate([rule.weight, np.zeros(len(cases))])[order]
    level, slope, event = trajectory.level(years), trajectory.slope(years), weight == 0
    effects = pilot.effects[cases]
    levels, slopes = (
        specification.link(np.vecdot(level[event], effects)),
        np.vecdot(slope[event], effects),
    )
    terms = np.column_stack([x[cases, 1:], levels, slopes, on_adt[event]])

    data = Data(
        x=x - x_centre,
        hazard_x=x[:, 1:],
        hazard_centre=terms.mean(axis=0),
        anchor=pilot.anchor,
        pull=pilot.pull,
        spread=pilot.spread,
        first_test=cohort.first_test,
        test_basis=trajectory.level(tests.years),
        test_level=log_psa(tests.psa),
        test_below_limit=tests.below_limit.astype(np.int8),
        first_node=np.searchsorted(man, np.arange(len(men) + 1)),
        node_level_basis=level,
        node_slope_basis=slope,
        node_weight=weight,
        node_event=event.astype(float),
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
