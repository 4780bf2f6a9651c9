import pytest
from playwright.sync_api import sync_playwright

from tests.support.programs import require
from tests.support.running import serving


@pytest.fixture(scope="package")
def browser():
    chromium = require("chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture(scope="package")
def site():
    """The address of a real server with the reference model."""
    with serving() as url:
        yield url
