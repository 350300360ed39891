import os

import pytest

from coterie._native import INSTRUCTION_SETS, force_search_path

os.environ["MPLBACKEND"] = "Agg"


@pytest.fixture(params=INSTRUCTION_SETS)
def isa(request, monkeypatch):
    """Runs a test once for each instruction set that this machine has."""
    monkeypatch.setenv("COTERIE_ISA", request.param)
    return request.param


@pytest.fixture
def force():
    """Makes every search take the path that it is called with."""
    yield force_search_path
    force_search_path("any")
