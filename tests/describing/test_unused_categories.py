"""A categorical column with many unused categories is described as the same text would be."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

import coterie as ct

CODES = [f"c{i:03}" for i in range(200)]
USED = CODES[-2:]
TEXT = pd.DataFrame({"x": np.arange(40) % 5, "code": np.repeat(USED, 20)})


@pytest.fixture(params=["pandas", "polars"])
def frame(request):
    if request.param == "pandas":
        return TEXT.astype({"code": pd.CategoricalDtype(CODES)})
    return pl.DataFrame(TEXT.to_dict("list"), {"x": pl.Int64, "code": pl.Enum(CODES)})


def texts(axis):
    return [label.get_text() for label in axis.get_ticklabels()]


def test_rules_do_not_take_it_for_ids(frame):
    result = ct.kmeans(np.repeat([[0], [1]], 20, axis=0), 2, seed=0)
    found = result.explain(frame)
    assert found.accuracy == 1
    assert found.rules == result.explain(TEXT).rules
    np.testing.assert_array_equal(found.predict(frame), result.labels)


def test_an_axis_names_the_used_categories(frame):
    result = ct.kmedoids(frame, 2, metric="gower", seed=0)
    assert texts(result.plot(frame, ["x", "code"]).yaxis) == USED


def test_a_heat_map_shows_it(frame):
    ax = ct.agglomerative(frame, "average", metric="gower").plot_heatmap(frame, annotate="code")
    assert sorted(texts(ax.xaxis)) == ["code = c199", "x"]
    assert [text.get_text() for text in ax.get_legend().texts] == [f"code = {c}" for c in USED]
