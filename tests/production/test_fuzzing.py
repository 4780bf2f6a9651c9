"""No request gets a 5xx, on any route that the OpenAPI document lists."""

import json
import subprocess

import pytest

from tests.support.deployment import bearer, deployed
from tests.support.requests import example
from tests.support.running import PSACAST


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with deployed(f"sqlite:///{tmp_path_factory.mktemp('fuzzed')}/database") as (_, deployment):
        yield deployment


def test_schemathesis_finds_no_server_error(site, tmp_path):
    command = [
        PSACAST.with_name("schemathesis"),
        *("run", str(site.client.base_url.join("/openapi.json"))),
        *("--header", f"Authorization: Bearer {site.token}"),
        *("--checks", "not_a_server_error", "--phases", "examples,coverage,fuzzing"),
        *("--max-examples", "10", "--seed", "0", "--generation-database", "none"),
    ]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize(
    "value", ["NaN", "Infinity", "-Infinity", "1e999", pytest.param("[" * 50_000, id="deep")]
)
def test_non_finite_numbers_and_deep_nesting_get_a_4xx(site, value):
    body = json.dumps(example(baseline_psa="?")).replace('"?"', value)
    headers = bearer(site.token) | {"Content-Type": "application/json"}
    paths = site.client.get("/openapi.json").json()["paths"]
    for path in (path for path, methods in paths.items() if "post" in methods):
        response = site.client.post(path, content=body, headers=headers)
        assert 400 <= response.status_code < 500, path
