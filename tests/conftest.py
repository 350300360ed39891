import os

import pytest

from coterie._native import INSTRUCTION_SETS

os.environ["MPLBACKEND"] = "Agg"


@pytest.fixture(params=INSTRUCTION_SETS)
def isa(request, monkeypatch):
    """Runs a test once for each instruction set that this machine has."""
    monkeypatch.setenv("COTERIE_ISA", request.param)
    return request.param
