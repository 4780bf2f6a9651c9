"""The result page's section on thresholds, on a phone. Every man here is invented."""

from itertools import pairwise

import pytest

from tests.browser.test_calculator import HIGH, POST
from tests.support.forms import typed
from tests.support.requests import example, series

MEN = [example(), HIGH, series([3, 1.6, 1.4, 1.7, 2.3, 3.1]), series([2, 1, 0.9, 1.1, 1.4])]
LABELS = """texts => texts.filter(text => text.textContent.startsWith("PSA"))
  .map(text => text.getBoundingClientRect()).map(box => [box.left, box.right])"""


@pytest.mark.parametrize("man", MEN)
def test_labels_stay_apart_and_tables_fit(browser, site, man):
    with browser.new_context() as context:
        page = context.new_page()
        page.goto(site + "/who-it-is-for")
        with page.expect_navigation():
            page.evaluate(POST, typed(man))
        page.click("#regimes summary")
        for width in (320, 390, 500):
            page.set_viewport_size({"width": width, "height": 640})
            labels = sorted(page.locator("#regimes-chart text").evaluate_all(LABELS))
            assert labels
            assert all(left[1] < right[0] for left, right in pairwise(labels))
            tables = page.locator("#regimes .scroll")
            assert tables.evaluate_all("all => all.map(t => t.scrollWidth - t.clientWidth)") == [
                0,
                0,
            ]
