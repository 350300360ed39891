import datetime

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from described import MEASUREMENTS, labelled
from scipy import sparse

import coterie as ct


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


def test_spreads_and_differences_are_those_of_pandas(penguins):
    frame, result = penguins
    profile = result.profile(frame, detail=True)
    pd.testing.assert_frame_equal(profile[result.profile(frame).columns], result.profile(frame))
    groups = frame[~result.dropped].groupby(result.labels[~result.dropped])
    for name in MEASUREMENTS:
        whole = frame[name]
        np.testing.assert_allclose(profile[f"{name} sd"], [*groups[name].std(), whole.std()])
        expected = (groups[name].mean() - whole.mean()) / whole.std()
        np.testing.assert_allclose(profile[f"{name} vs all"], [*expected, 0])
    for j, part in groups:
        is_mode = frame["island"] == profile.loc[j, "island"]
        expected = (is_mode[part.index].mean() - is_mode.mean()) / is_mode.std(ddof=0)
        assert profile.loc[j, "island vs all"] == pytest.approx(expected)


@pytest.mark.parametrize("kind", [pd.DataFrame, pl.DataFrame, pa.table, dict])
def test_what_stands_out(kind):
    rng = np.random.default_rng(0)
    labels = np.arange(600) % 6
    frame = pd.DataFrame(
        {
            "spend": rng.normal(size=600) + 3 * (labels == 0) - 3 * (labels == 1),
            "plan": np.where((labels == 2) & (np.arange(600) < 270), "gold", "basic"),
            "joined": pd.to_datetime(rng.integers(99, size=600) + 200 * (labels == 3), unit="D"),
            "age": np.where(labels == 4, np.nan, rng.normal(size=600)),
            "noise": rng.normal(size=600),
            "name": [f"n{i}" for i in range(600)],
        }
    )
    profile = labelled(labels).profile(kind(frame), detail=True)
    expected = ["high spend", "low spend", "plan = gold (45%)", "late joined", "age missing (100%)"]
    assert np.asarray(profile["stands out"]).tolist() == [*expected, "", ""]
    spread = pd.Timedelta(np.asarray(profile["joined sd"])[-1])
    assert abs(spread - frame["joined"].std()) < pd.Timedelta("1s")


def test_a_cluster_that_is_most_of_the_table_can_stand_out():
    profile = labelled([0] * 95 + [1] * 5).profile({"x": [0] * 95 + [9] * 5}, detail=True)
    assert profile["stands out"].tolist() == ["low x", "high x", ""]


def test_chance_does_not_stand_out_in_a_wide_table():
    X = np.random.default_rng(0).normal(size=(40, 2000))
    assert not any(labelled(np.arange(40) % 4).profile(X, detail=True)["stands out"])


@pytest.mark.parametrize("labels", [[0, 0, 0], [-1, -1, -1], [0, 1, 2], [0, 2, 2]])
def test_detail_of_degenerate_columns(labels):
    frame = pd.DataFrame({"same": 1.0, "none": np.nan, "far": [np.inf, 1e308, -1e308], "text": ""})
    profile = labelled(labels).profile(frame, detail=True)
    assert profile.loc["all", ["same", "same sd", "same vs all"]].tolist() == [1, 0, 0]
    assert not any(profile["stands out"])


@pytest.mark.parametrize("kind", [pd.DataFrame, pl.DataFrame, pa.table])
def test_columns_are_read_as_the_fit_read_them(kind):
    days = ["2024-01-01", "2024-01-03", "2024-01-05", "2025-01-01"]
    frame = kind({"region": [1, 1, 7, 4], "day": days, "n": [1, None, 3, 90]})
    result = ct.agglomerative(frame, "average", metric=ct.Gower(kinds={"region": "nominal"})).cut(2)
    profile = result.profile(frame)
    assert np.asarray(profile["region"]).tolist() == [1, 4, 1]
    assert np.asarray(profile["n"])[0] == 2
    assert np.asarray(profile["day"])[0] == np.datetime64("2024-01-03")


def test_columns_of_categories_are_profiled_as_each_would_be_alone():
    rng = np.random.default_rng(0)
    groups = rng.integers(-1, 3, 90)
    frame = pd.DataFrame(
        {
            "flag": rng.random(90) < 0.3 + 0.3 * groups,
            "nullable": pd.array(rng.random(90) < 0.5, "boolean"),
            "gaps": pd.array(np.where(groups == 1, None, groups > 0), "boolean"),
            "word": rng.choice([*"abcdefg"], 90),
            "empty": pd.Categorical([None] * 90, ["a"]),
            "level": pd.Categorical(groups),
        }
    )
    together = labelled(groups).profile(frame, detail=True)
    assert together.dtypes[["flag", "nullable"]].tolist() == [bool, "boolean"]
    assert together.loc["all", "word share"] == frame.word.value_counts().max() / 90
    for name in frame:
        alone = labelled(groups).profile(frame[[name]], detail=True).drop(columns="stands out")
        pd.testing.assert_frame_equal(together[alone.columns], alone)


@pytest.mark.parametrize("library", [np.asarray, pd.DataFrame, pl.DataFrame])
def test_profile_of_a_wide_table_with_gaps(library):
    rng = np.random.default_rng(0)
    values, result = rng.random((60, 50)) + 1e9, labelled(rng.integers(3, size=60))
    values[rng.random(values.shape) < 0.2] = values[result.labels == 1, 0] = np.nan
    expected = pd.DataFrame(values - 1e9).groupby(result.labels).mean()
    expected = np.vstack([expected, np.nanmean(values - 1e9, axis=0)])
    found = result.profile(library(values))
    means = np.array(
        [np.array(found[name], float) for name in list(getattr(found, "columns", found))[-50:]]
    )
    np.testing.assert_allclose(means.T - 1e9, expected, atol=3e-7)


def test_a_profile_of_huge_values_is_finite():
    profile = labelled([0] * 160).profile(np.full((160, 1), 1e308))
    assert profile[0] == pytest.approx([1e308, 1e308])
