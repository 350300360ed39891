import datetime

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from described import MEASUREMENTS, labelled
from scipy import sparse


def test_profile_of_the_penguins(penguins):
    frame, result = penguins
    profile = result.profile(frame)
    groups = frame[~result.dropped].groupby(result.labels[~result.dropped])
    assert profile.index.tolist() == [0, 1, 2, "all"]
    assert profile["size"].tolist() == [*result.sizes, 344]
    np.testing.assert_allclose(profile[MEASUREMENTS][:3], groups[MEASUREMENTS].mean())
    np.testing.assert_allclose(profile[MEASUREMENTS].loc["all"], frame[MEASUREMENTS].mean())
    for j, part in [*groups, ("all", frame)]:
        shares = part["sex"].value_counts(normalize=True)
        assert profile.loc[j, "sex share"] == pytest.approx(shares.max())
        assert shares[profile.loc[j, "sex"]] == shares.max()
    with pytest.raises(ValueError, match="table has 5 rows"):
        result.profile(frame[:5])


@pytest.mark.parametrize("kind", [pd.DataFrame, pl.DataFrame, pa.table])
def test_profile_keeps_the_kind_of_frame_and_of_column(kind):
    day = datetime.datetime(2020, 1, 1, tzinfo=datetime.UTC)
    days = [day + datetime.timedelta(n) for n in (0, 2, 10, 4)]
    frame = kind(
        {
            "size": [1, 2, None, 6],
            "text": ["b", "a", None, "b"],
            "flag": [True, True, False, True],
            "at": days,
        }
    )
    profile = labelled([0, 0, 1, -1]).profile(frame)
    assert type(profile) is type(frame)
    found = (
        profile if kind is pd.DataFrame else pl.DataFrame(profile).to_pandas().set_index("cluster")
    )
    assert list(map(str, found.index)) == ["0", "1", "noise", "all"]
    assert found["size_"].tolist() == [2, 1, 1, 4]
    np.testing.assert_array_equal(found["size"], [1.5, np.nan, 6, 3])
    assert found["text"].fillna("").tolist() == ["a", "", "b", "b"]
    assert found["flag"].tolist() == [True, False, True, True]
    assert found["at"].tolist() == [day + datetime.timedelta(n) for n in (1, 10, 4, 4)]


@pytest.mark.parametrize("form", [list, np.array, sparse.csr_array, pd.DataFrame])
def test_profile_of_unnamed_columns(form):
    profile = labelled([0, 0, 1]).profile(form([[1, 0], [2, 0], [6, 3]]))
    assert [list(profile[name]) for name in ("size", 0, 1)] == [[2, 1, 3], [1.5, 6, 3], [0, 3, 1]]
    assert "1.5" in repr(profile)
    assert "<td>1.5</td>" in profile._repr_html_()


def test_profile_passes_over_sets():
    profile = labelled([0, 1]).profile(pd.DataFrame({"basket": [{1}, {2}], "spent": [3, 4]}))
    assert profile.columns.tolist() == ["size", "spent"]
