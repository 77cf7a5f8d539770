"""Tests on Debian's sources of real programs. They take many minutes, so `make test` skips them."""

import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
sys.path += [str(ROOT / "bench"), str(ROOT / "test-suite/end-to-end")]


@pytest.fixture
def ws(tmp_path):
    from workspace import Workspace

    return Workspace(tmp_path)
