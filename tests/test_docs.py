import re
from pathlib import Path

import pytest

from tests.support.running import ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def anchors(page):
    headings = re.findall(r"^#+ (.+)", page.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        assert not anchor or anchor in anchors(linked), (target, anchor)


def test_the_readme_lists_every_page():
    listed = re.findall(r"\]\((docs/[\w-]+\.md)", PAGES[0].read_text())
    assert {Path(name).name for name in listed} == {page.name for page in PAGES[1:]}


def test_the_api_example_works(client):
    body = re.search(r"-d '(.*?)'", (ROOT / "docs/api.md").read_text(), re.S)[1]
    headers = {"Content-Type": "application/json"}
    assert client.post("/api/v1/predictions", content=body, headers=headers).json()["recurrence"]
