import json
import re
import subprocess

import pytest
from fhirpy import SyncFHIRClient
from fhirpy.base.exceptions import OperationOutcome

from tests.ehr.records import AS_OF, ask, causes, example, parameters, percent, record
from tests.support.programs import require
from tests.support.running import ROOT, serving


@pytest.fixture(scope="module")
def url():
    with serving() as url:
        yield url


def test_a_third_party_client_can_use_it(url, client):
    fhir = SyncFHIRClient(f"{url}/fhir")
    assert fhir.execute("metadata", method="get")["fhirVersion"] == "4.0.1"
    definition = fhir.reference("OperationDefinition", "RiskAssessment-predict").to_resource()
    path = f"{definition.resource[0]}/${definition.code}"
    answer = fhir.execute(path, data=parameters(example(), as_of=AS_OF))
    assert percent(answer) == percent(ask(client, example()))
    with pytest.raises(OperationOutcome, match="lacks the clinical T stage"):
        fhir.execute(path, data=record(without=["clinical-t"]))


def test_the_guide_s_commands_do_what_it_says(url):
    require("curl")
    guide = (ROOT / "docs/ehr.md").read_text().replace("http://127.0.0.1:8000", url)
    metadata, assessment, outcome, discovery, hook, feedback = (
        json.loads(subprocess.check_output(["sh", "-c", command], cwd=ROOT))
        for command in re.findall(r"```sh\n(.*?)```", guide, re.S)
    )
    assert metadata["resourceType"] == "CapabilityStatement"
    assert 0 < percent(assessment) < 100
    assert causes(outcome) == [("stale_psa", "psa")]
    assert discovery["services"][0]["hook"] == "patient-view"
    assert "over 2 years old" in hook["cards"][0]["summary"]
    assert "Repeat the test." in hook["cards"][0]["detail"]
    assert feedback == {}
