"""Programs that some tests need and that a fresh machine may lack."""

import os
import shutil

import pytest


def require(program, path=None):
    """Give a program's path, or skip the test. In CI a missing program is a failure."""
    found = shutil.which(program, path=path)
    if found is None:
        stop = pytest.fail if os.environ.get("PSACAST_TEST_NO_SKIPS") else pytest.skip
        stop(f"{program} is not installed")
    return found
