"""End-to-end tests that take too long for `make test`; `make test-all` runs them."""

import sys
from pathlib import Path

import pytest

sys.path.append(str(Path(__file__).resolve().parent.parent / "end-to-end"))


@pytest.fixture
def ws(tmp_path):
    from workspace import Workspace

    return Workspace(tmp_path)
