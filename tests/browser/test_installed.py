"""The whole job on an installed wheel: simulate, fit, serve, and fill in the form."""

import json
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import httpx2
import pytest
import safetensors.numpy
from playwright.sync_api import expect

from models.joint.specification import Specification
from models.simulation.reference import reference_truth
from tests.support.requests import example
from tests.support.running import ROOT, psacast, serving

DOSE_EFFECT = -0.4


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """The command of a wheel built from this checkout, in an environment of its own."""
    folder = tmp_path_factory.mktemp("installed")
    build = [sys.executable, "-m", "build", "--wheel", "--no-isolation", "-o", folder, ROOT]
    subprocess.run(build, check=True, capture_output=True)
    venv.create(folder / "env")
    python = folder / "env/bin/python"
    pip = [sys.executable, "-m", "pip", "--python", python, "install", "--no-deps", "--no-index"]
    subprocess.run([*pip, *folder.glob("*.whl")], check=True, capture_output=True)
    # It borrows the dependencies that are already here. This checkout stays off its path.
    packages = next(folder.glob("env/lib/*/site-packages"))
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    where = subprocess.check_output([python, "-c", "import app; print(app.__file__)"], cwd=folder)
    assert Path(where.decode()).is_relative_to(packages)
    return python.with_name("psacast")


@pytest.fixture(scope="module")
def fitted(installed, tmp_path_factory):
    """A model that the installed copy fitted to a simulated cohort with doses, and its report."""
    folder = tmp_path_factory.mktemp("work")
    elsewhere = {"program": installed, "cwd": folder}
    psacast("simulate", "cohort", "--patients", 900, "--dose-effect", DOSE_EFFECT, **elsewhere)
    with (folder / "cohort/patients.csv").open("a") as file:
        file.write("incomplete,,T1,6,3,0,,70,70,0,1\n")
    done = psacast("fit", "cohort", "--out", "model", "--drop-incomplete", "--json", **elsewhere)
    return folder / "model", json.loads(done.stdout)


@pytest.fixture(scope="module")
def installed_site(installed, fitted):
    with serving("--model", fitted[0], program=installed, log=fitted[0].with_name("log")) as url:
        yield url


def test_the_fit_converges_and_recovers_the_truth(fitted):
    report = fitted[1]
    true = reference_truth(DOSE_EFFECT).named(Specification(**report["specification"]))
    parameters = report["parameters"]
    assert parameters.keys() == true.keys() > {"hazard.dose"}
    assert all(p["r_hat"] <= 1.01 and p["ess"] >= 400 for p in parameters.values())
    assert sum(
        p["lower"] <= true[name] <= p["upper"] for name, p in parameters.items()
    ) >= 0.85 * len(true)
    assert all(
        abs(p["mean"] - true[name]) < p["upper"] - p["lower"] for name, p in parameters.items()
    )
    assert (report["dropped_incomplete"], report["training"]["patients"]) == (1, 900)


def longest_list(document):
    parts = list(document.values()) if isinstance(document, dict) else document
    return max([len(parts), *map(longest_list, parts)]) if isinstance(parts, list) else 0


def test_the_model_file_holds_nothing_of_any_man(fitted):
    content = fitted[0].read_bytes()
    arrays = safetensors.numpy.load(content)
    regimes = json.loads(arrays.pop("regimes").tobytes())
    assert all(len(a) == 500 and max(a.shape[1:], default=0) < 11 for a in arrays.values())
    assert longest_list(regimes) < 100, "the regime results may have an entry for each man"
    assert b"S0000" not in content


def test_a_model_with_a_dose_effect_requires_the_dose(installed_site):
    response = httpx2.post(f"{installed_site}/api/v1/predictions", json=example(dose_gy=None))
    assert response.json()["errors"][0]["field"] == "dose_gy"


def test_a_man_fills_in_the_form_without_javascript(browser, installed_site, fitted):
    page = browser.new_page(java_script_enabled=False)
    page.goto(installed_site)
    man = example(baseline_psa=10.37)
    page.get_by_text("Work it out for an earlier date").click()
    for name in ("baseline_psa", "gleason", "radiotherapy_end", "dose_gy", "as_of"):
        page.locator(f"[name={name}]").fill(str(man[name]))
    page.get_by_label("T-stage").select_option(man["t_stage"])
    for number, test in enumerate(man["psa"], 1):
        page.get_by_label(f"Date of test {number}").fill(test["date"])
        page.get_by_label(f"PSA of test {number}").fill(str(test["value"]))
    for choice in page.get_by_label("No", exact=True).all():
        choice.check()
    page.locator("#submit").click()

    api = httpx2.post(f"{installed_site}/api/v1/predictions", json=man).json()
    expect(page.locator("#risk")).to_contain_text("of 100 men like you")
    expect(page.locator("#risk")).to_have_attribute(
        "data-probability", str(api["recurrence"]["probability"])
    )
    expect(page.locator("#risk-chart")).to_be_visible()
    expect(page.locator("#psa-chart circle")).to_have_count(len(man["psa"]))
    expect(page.locator("#result")).to_contain_text(fitted[1]["id"])
    assert "?" not in page.url
    log = fitted[0].with_name("log").read_text()
    assert "10.37" not in log
    assert man["radiotherapy_end"] not in log
