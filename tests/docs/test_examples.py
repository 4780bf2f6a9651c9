"""The manual's shell blocks, run by a real shell against a real server, a page at a time."""

import json
import os
import re
import shutil
import subprocess
from dataclasses import replace

import pytest

from models.joint import file
from tests.docs.pages import PAGES, blocks
from tests.support.deployment import make_token
from tests.support.programs import require
from tests.support.running import PSACAST, ROOT, psacast, serving

ONLY_PARSED = re.compile(
    r"^(make|docker|pg_dump|createdb|dask|psacast import-posterior)\b"
    r"|python -m benchmarks\.",
    re.M,
)
"""Blocks that need other software, or minutes. tests/ehr/test_live.py runs those of ehr.md."""

SHRUNK = """
set -euo pipefail
psacast() {
  case $1 in
    serve) ;;
    fit) while [ "$1" != --out ]; do shift; done; cp model.safetensors "$2" ;;
    simulate) command psacast "$@" --patients 600 --force ;;
    validate) command psacast "$@" --bootstrap 50 ;;
    hazard) command psacast "$@" --bootstrap 20 --starts 1 --units 3 --decay 0.1 ;;
    *) command psacast "$@" ;;
  esac
}
"""
"""The server is already up, and a model stands in for each fit: test_installed.py makes one."""


def script(page):
    return "\n".join(block for block in blocks(page) if not ONLY_PARSED.search(block))


@pytest.fixture(scope="module")
def stand_in(reference):
    return replace(reference, regimes=None)


@pytest.fixture(scope="module")
def run(tmp_path_factory, stand_in):
    """Runs a page in a folder that holds what the walkthrough would have left there."""
    require("curl")
    left, data = tmp_path_factory.mktemp("left"), tmp_path_factory.mktemp("data")
    for seed, name in enumerate(("cohort", "other")):
        psacast("simulate", left / name, "--patients", 600, "--seed", seed)
    shutil.copytree(ROOT / "docs/examples", left / "docs/examples")
    for name in ("model", "hospital"):
        (left / f"{name}.safetensors").write_bytes(file.to_bytes(stand_in))
    database = {"PSACAST_DATABASE_URL": f"sqlite:///{data}/psacast.sqlite3"}
    env = os.environ | database | {"PATH": f"{PSACAST.parent}:{os.environ['PATH']}"}
    env["ID"] = stand_in.id
    env["TOKEN"] = make_token(database["PSACAST_DATABASE_URL"], "earlier")

    def run(page):
        folder = shutil.copytree(left, tmp_path_factory.mktemp("page"), dirs_exist_ok=True)
        command = ["bash", "-c", SHRUNK + script(page).replace("http://127.0.0.1:8000", url)]
        done = subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr + done.stdout
        return done.stdout, folder

    with serving(env=database) as url:
        yield run


def test_the_walkthrough_ends_with_the_new_model_answering(run, stand_in):
    printed, folder = run(ROOT / "docs/walkthrough.md")
    start = printed.rindex("{", 0, printed.index('"as_of"'))
    answer = json.JSONDecoder().raw_decode(printed, start)[0]
    assert answer["model"]["id"] == stand_in.id
    assert f"{answer['recurrence']['probability']:.1%}" in printed
    assert stand_in.id in (folder / "risks.csv").read_text()
    assert "Simulated data" in (folder / "validate-report.html").read_text()


@pytest.mark.parametrize(
    "page",
    [p for p in PAGES if script(p) and p.stem not in ("walkthrough", "ehr", "deployment")],
    ids=lambda page: page.name,
)
def test_a_page_s_examples_succeed(run, page):
    assert '"errors"' not in run(page)[0]
