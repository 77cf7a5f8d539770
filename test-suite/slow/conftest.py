"""End-to-end tests that take too long for `make test`; `make test-all` runs them."""

import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
sys.path += [str(ROOT / "bench"), str(ROOT / "test-suite/end-to-end")]


@pytest.fixture
def ws(tmp_path):
    from workspace import Workspace

    return Workspace(tmp_path)
