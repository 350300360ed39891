import matplotlib.pyplot as plt
import pytest
from described import MEASUREMENTS
from support import table

import coterie as ct


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


@pytest.fixture
def penguins():
    frame = table("penguins.csv")
    return frame, ct.kmeans(frame[MEASUREMENTS], 3, scale="zscore", missing="drop", seed=0)
