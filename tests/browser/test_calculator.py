"""The calculator in a real browser. Every man here is invented."""

import datetime
import re

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.support.forms import typed
from tests.support.requests import example, series, settled

DESKTOP, PHONE = {"width": 1280, "height": 800}, {"width": 320, "height": 640}
WCAG_22_AA = {"runOnly": ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa"]}
MESSY = "My results\n2021-06-01 9\nMar 2022 PSA 4.4\nNov 2022 MRI 38 cc\nundetectable 2 Jan 2024"
HIGH = series([4.1, 2.2, 1.9, 2.6, 3.6, 5.2], gleason=9)
LONG = series([*settled(8), 9, *[0.5] * 70, 1.4], months=2)
STATES = {
    "form": "/",
    "who it is for": "/who-it-is-for",
    "how it works": "/how-it-works",
    "errors": typed(baseline_psa="ten", spread="", psa_value=["3.1", ""], prostatectomy="maybe"),
    "preview": typed(example(psa=[]), pasted=MESSY),
    "ambiguous": typed(pasted="03/04/2022 2.1"),
    "high risk": typed(HIGH),
    "withheld in part": typed(series([*settled(8), 9, *[0.5] * 14, 1.4])),
    "no PSA": typed(example(psa=[])),
    "withheld": typed(series([*settled(8), 30])),
    "ruled out": typed(prostatectomy="yes"),
}
POST = """fields => {
  const form = Object.assign(document.createElement("form"), {method: "post", action: "/"});
  for (const [name, values] of Object.entries(fields))
    for (const value of [values].flat())
      form.append(Object.assign(document.createElement("input"), {type: "hidden", name, value}));
  document.body.appendChild(form).submit();
}"""


@pytest.fixture
def open_page(browser, site):
    """Opens a path, or the page that posting some boxes leads to."""
    contexts = []

    def opened(state="/", **options):
        contexts.append(browser.new_context(locale="en-US", **options))
        page = contexts[-1].new_page()
        page.goto(site + (state if isinstance(state, str) else "/who-it-is-for"))
        if not isinstance(state, str):
            with page.expect_navigation():
                page.evaluate(POST, state)
        return page

    yield opened
    for context in contexts:
        context.close()


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def answer_no(page):
    for choice in page.get_by_label("No", exact=True).all():
        choice.check()


@pytest.mark.parametrize("state", STATES)
def test_every_page_is_accessible_and_fits_the_screen(open_page, state):
    page = open_page(STATES[state])
    page.evaluate("document.querySelectorAll('details').forEach(part => part.open = true)")
    for size in (DESKTOP, PHONE):
        page.set_viewport_size(size)
        results = Axe().run(page, options=WCAG_22_AA | {"resultTypes": ["violations"]})
        assert results.violations_count == 0, results.generate_report()
        assert page.evaluate("document.documentElement.scrollWidth") <= size["width"]


@pytest.mark.parametrize("size", [DESKTOP, PHONE], ids=["desktop", "phone"])
def test_paste_correct_save_and_return_without_javascript(open_page, site, size):
    page = open_page(java_script_enabled=False, viewport=size)
    visited = []
    page.on("request", lambda request: visited.append(request.url))
    year = datetime.date.today().year
    answer_no(page)
    page.get_by_label("PSA before treatment").fill("8,4")
    page.get_by_label("T-stage").select_option("T2")
    page.get_by_label("Or grade group").select_option("2")
    page.get_by_label("When did radiotherapy end?").fill(f"{year - 3}-01-20")
    page.get_by_label("Total dose").fill("60")
    page.get_by_label("Number of sessions").fill("20")
    page.get_by_label("Paste your results").fill(
        f"03/04/{year - 2} 0.9\n05/10/{year - 2} 0.3\n11/12/{year - 1} undetectable"
    )
    press(page, "Read my results")
    page.get_by_label(f"3 April {year - 2}").check()
    press(page, "Read my results")
    expect(page.locator("#preview")).to_contain_text(f"5 Oct {year - 2} 0.3")
    expect(page.locator("#preview")).to_be_in_viewport()

    press(page, "Show my result")
    expect(page.locator("#errors")).to_contain_text("may be your latest PSA")
    page.get_by_label("Its PSA").fill("<0.1")
    press(page, "Show my result")
    risk = page.locator("#risk").get_attribute("data-probability")
    expect(page.locator("#psa-chart .limit")).to_have_count(1)
    expect(page.locator("#icon-array path")).to_have_count(100)
    expect(page.locator("#icon-array .recurs")).to_have_count(round(100 * float(risk)))
    page.get_by_label("Choose another level").select_option("20%")
    press(page, "Update")
    expect(page.locator("#crossing")).to_have_text("When the risk would pass 20%")
    with page.expect_download() as download:
        press(page, "Save my entries for next time")

    page.goto(site)
    page.get_by_text("Been here before?").click()
    page.get_by_label("Your saved file").set_input_files(download.value.path())
    press(page, "Load this file")
    press(page, "Show my result")
    expect(page.locator("#errors li")).to_have_count(7)
    answer_no(page)
    press(page, "Show my result")
    expect(page.locator("#risk")).to_have_attribute("data-probability", risk)
    assert not any("?" in url for url in visited)
    assert page.context.storage_state() == {"cookies": [], "origins": []}


def test_by_keyboard_alone(open_page):
    page = open_page()

    def tab_to(selector):
        for _ in range(80):
            page.keyboard.press("Tab")
            if page.evaluate("selector => document.activeElement.matches(selector)", selector):
                return
        pytest.fail(f"the keyboard never reached {selector}")

    for _ in range(7):
        tab_to("[type=radio]")
        page.keyboard.press("Space")
    year = datetime.date.today().year - 1
    for selector, keys in {
        "#baseline_psa": "10.3",
        "#t_stage": "T3",
        "#gleason": "3+4",
        "#radiotherapy_end": f"0115{year}",
        "[name=psa_date]": f"0720{year}",
        "[name=psa_value]": "1.4",
    }.items():
        tab_to(selector)
        page.keyboard.type(keys)
    page.keyboard.press("Enter")
    expect(page.locator("#risk")).to_contain_text("of 100 men like you")
    tab_to("summary")
    page.keyboard.press("Enter")
    expect(page.locator("#risk-table")).to_be_visible()


def test_a_yes_that_rules_him_out_says_so_at_once(open_page):
    page = open_page(java_script_enabled=False)
    reason = page.get_by_text("not for men whose prostate has been removed")
    expect(reason).to_be_hidden()
    page.locator("#prostatectomy").get_by_label("Yes").check()
    expect(reason).to_be_visible()


@pytest.mark.parametrize(
    "man",
    [HIGH, LONG, LONG | {"age": 88, "fractions": 37, "five_alpha_reductase_inhibitor": "yes"}],
    ids=["high risk", "80 tests", "80 tests, an age and more warnings"],
)
def test_the_printout_is_two_pages_at_most_and_stands_alone(open_page, man):
    page = open_page(typed(man, five_alpha_reductase_inhibitor="yes"))
    expect(page.get_by_role("button", name="Print this page")).to_be_visible()
    page.emulate_media(media="print")
    printed = page.locator("body").inner_text()
    for said in ("of 100 men", "Prepared on", "10.3 ng/mL", "Limits", "Model:", "simulated data"):
        assert said in printed
    for paper in ("A4", "Letter"):
        assert len(re.findall(rb"/Type\s*/Page\b", page.pdf(format=paper))) in (1, 2)


def test_the_first_view_is_under_100_kb(open_page):
    sizes = open_page().evaluate(
        """["navigation", "resource"].flatMap(kind => performance.getEntriesByType(kind))
           .map(entry => entry.decodedBodySize)"""
    )
    assert len(sizes) > 1
    assert 0 < sum(sizes) < 100_000
