import json
import re
from dataclasses import replace
from datetime import date

import numpy as np
import pytest
import statsmodels.api as sm

from benchmarks.study_tables import cycle_table
from models.dose_delay.analysis import analyse
from models.dose_delay.courses import Courses
from models.errors import InputError
from models.simulation.chemotherapy import TOXICITIES, TRUTH, simulate_courses
from models.variables import Variable
from models.weights.cumulative import cumulative_sum
from tests.support.running import ROOT, psacast

COURSES = simulate_courses(400, 0, extra=True)


def test_both_weights_recover_the_truth_over_three_cycles_where_none_does_not():
    effects = analyse(simulate_courses(20_000, 0, cycles=3, extra=True)).effects
    for form, fit in effects.by_weights.items():
        for term, truth in TRUTH.items():
            assert (abs(fit[term].log_odds_ratio - truth) < 0.1) == (form != "none")
    assert max(abs(row.weighted) for row in effects.balance) < 0.1


def test_the_outcome_model_matches_statsmodels():
    found = analyse(COURSES)
    x = sm.add_constant(np.column_stack(list(found.totals.values())))
    weight = found.weight[COURSES.last_rows]
    peer = sm.GLM(COURSES.outcome, x, sm.families.Binomial(), var_weights=weight).fit(
        cov_type="HC0"
    )
    ours = found.effects.odds_ratios.values()
    assert [r.log_odds_ratio for r in ours] == pytest.approx(peer.params)
    assert [r.standard_error for r in ours] == pytest.approx(peer.bse * np.sqrt(400 / 399))


def test_an_exposure_that_never_occurs_in_a_cycle_is_named():
    dose = np.where(COURSES.cycle == 0, np.maximum(COURSES.dose, 0), COURSES.dose)
    gap = analyse(replace(COURSES, dose=dose)).effects.never_observed[0]
    assert (gap.cycle, gap.stratum) == (1, "all")
    assert gap.exposures == ["extra dose, on time", "extra dose, delayed"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"confounders": (Variable("site", np.zeros(800), ("A",)),)}, "site has a single level"),
        ({"confounders": (Variable("held", 1.0 * COURSES.delay),)}, "delay perfectly"),
        ({"outcome": 1.0 * (np.bincount(COURSES.patient, COURSES.delay) > 0)}, "separation"),
        ({"delay": 0 * COURSES.delay}, "delay exposure has a single level"),
    ],
)
def test_what_cannot_be_estimated_is_refused(change, message):
    with pytest.raises(InputError, match=message):
        analyse(replace(COURSES, **change))


def test_the_worked_example_is_the_simulated_study():
    table = cycle_table(simulate_courses(364, 0, extra=True), doses=True)
    assert (ROOT / "docs/examples/doses.csv").read_bytes() == table


def test_doses_and_dates_in_any_order_give_the_same_result_as_exposures(tmp_path):
    def excel_day(match):
        return b"%d" % (date.fromisoformat(match[0].decode()) - date(1899, 12, 30)).days

    table, report = tmp_path / "doses.csv", tmp_path / "report.html"
    header, *rows = cycle_table(COURSES, doses=True).splitlines()
    rows[::2] = [re.sub(rb"\d{4}-\d\d-\d\d", excel_day, row) for row in rows[::2]]
    table.write_bytes(b"\n".join([header, *reversed(rows)]))
    options = (
        "--id id --cycle cycle --dose mtx --planned-dose 24 --planned-days 35,35 --start start "
        "--delay-at end "
        f"--end end --outcome response --confounders {','.join(TOXICITIES)},age,sex --json"
    )
    found = json.loads(psacast("dose-delay", table, *options.split(), "--report", report).stdout)
    for term, ratio in analyse(COURSES).effects.odds_ratios.items():
        assert found["odds_ratios"][term] == pytest.approx(ratio.model_dump())
    assert "Received dose intensity" in report.read_text()


def test_a_late_start_shares_a_row_with_what_prompted_it(tmp_path):
    courses = simulate_courses(400, 0, cycles=3)
    courses = replace(courses, delay=courses.delay * (courses.cycle > 0))
    courses = replace(courses, confounders=courses.confounders[:1])
    day = 40_000 + 21 * courses.cycle + 14 * cumulative_sum(courses.delay, courses.patient)
    columns = [courses.patient, courses.cycle, 100 - 25 * courses.dose, day]
    day[-1] += 365
    columns += [courses.outcome[courses.patient], courses.confounders[0].values]
    table = tmp_path / "doses.csv"
    np.savetxt(table, np.transpose(columns), "%d", ",", header="id,k,mg,day,y,tox", comments="")
    options = "--id id --cycle k --dose mg --planned-dose 100 --planned-days 21 --start day"
    command = ["dose-delay", table, *options.split(), "--outcome", "y", "--confounders", "tox"]
    assert "which cycle a late date belongs to" in psacast(*command, status=2).stderr
    found = json.loads(psacast(*command, "--delay-at", "start", "--json").stdout)
    assert "first in row 1200" in found["notes"][0]
    courses.delay[-1] = 1
    expected = analyse(courses).effects.odds_ratios["delay"]
    assert found["odds_ratios"]["delay"] == pytest.approx(expected.model_dump())


def test_a_cut_that_is_never_undone_is_no_separation():
    dose = np.repeat(np.maximum(COURSES.dose[::2], 0), 2)
    effects = analyse(replace(COURSES, dose=dose)).effects
    assert not [note for note in effects.notes if "separation" in note]


def test_weights_follow_a_protocol_that_acts_at_a_threshold():
    rng, men = np.random.default_rng(0), 20_000
    grade = rng.integers(5, size=men)
    dose, delay, outcome = 1 * (rng.random((3, men)) < np.where(grade >= 3, 0.7, 0.1))
    confounders = (Variable("grade", 1.0 * grade),)
    courses = Courses(np.arange(men), 0 * grade, dose, delay, confounders, 1.0 * outcome)
    found = analyse(courses).effects.odds_ratios
    assert max(abs(found[term].log_odds_ratio) for term in ("dose", "delay")) < 0.15
