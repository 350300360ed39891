"""Generated frames of mixed columns with holes, in each library, through each method."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from awkward import may_refuse, pick

import coterie as ct

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

DAY = pd.Timestamp("2024-03-30")
WORDS = np.array(["a", "é$", "<b>", "nan?"], object)

# Each makes a column from codes 0 to 3. A distance in the first group follows the codes' own.
ORDERED = {
    "float": lambda codes: 0.25 * codes - 3,
    "offset": lambda codes: 1.7e9 + codes,
    "tiny": lambda codes: codes * 2.0**-300,
    "Float32": lambda codes: codes.astype("Float32"),
    "Int8": lambda codes: (codes * 80 - 120).astype("Int8"),
    "UInt64": lambda codes: codes.astype("UInt64") + np.uint64(2**63),
    "arrow integer": lambda codes: codes.astype("int32[pyarrow]"),
    "date": lambda codes: DAY + pd.to_timedelta(codes, "D"),
    "zoned": lambda codes: (DAY.tz_localize("UTC") + pd.to_timedelta(codes, "D")).dt.tz_convert(
        "Europe/Paris"
    ),
    "duration": lambda codes: pd.to_timedelta(codes, "ms"),
    "ordinal": lambda codes: words(codes).astype(pd.CategoricalDtype(WORDS, ordered=True)),
}
NOMINAL = {
    "object": lambda codes: words(codes).astype(object),
    "string": lambda codes: words(codes).astype("string"),
    "category": lambda codes: words(codes).astype(pd.CategoricalDtype([*WORDS[::-1], "unused"])),
    "flag": lambda codes: codes.astype("boolean"),
}
LIBRARIES = {
    "pandas": lambda frame: frame,
    "polars": lambda frame: pl.from_pandas(frame).with_columns(
        pl.col("^ordinal.*$").cast(pl.String).cast(pl.Enum(WORDS.tolist()))
    ),
    "arrow": lambda frame: pa.Table.from_pandas(frame, preserve_index=False),
}


def words(codes):
    return codes.map(dict(enumerate(WORDS)))


def draw_frame(rng):
    """With its Gower distances. The first column has no hole, so every pair has one."""
    n, columns, terms = rng.choice([1, 2, 4, 11, 40]), {}, []
    for j in range(rng.integers(1, 6)):
        kind = pick(rng, ORDERED | NOMINAL)
        codes = rng.integers(min(rng.choice([1, 4, 4]), 2 if kind == "flag" else 4), size=n) * 1.0
        codes[rng.random(n) < (j and rng.choice([0, 0.3, 1]))] = np.nan
        columns[f"{kind} {j}"] = (ORDERED | NOMINAL)[kind](pd.Series(codes))
        gaps = np.abs(codes[:, np.newaxis] - codes)
        terms.append(np.sign(gaps) if kind in NOMINAL else gaps / np.nanmax(gaps, initial=1))
    return pd.DataFrame(columns).set_axis(rng.permutation(n)), np.nanmean(terms, axis=0)


def check_frame(seed):
    rng = np.random.default_rng(seed)
    frame, D = draw_frame(rng)
    X, other = (LIBRARIES[pick(rng, LIBRARIES)](f) for f in (frame, frame[frame.columns[::-1]]))
    gower, k = ct.Gower(min_present=0), min(3, frame.iloc[:, 0].nunique())
    np.testing.assert_allclose(ct.cdist(X, metric=gower), D, atol=1e-6)
    np.testing.assert_allclose(ct.cdist(X, other, metric=gower), D, atol=1e-6)

    medoids, prototypes = ct.kmedoids(X, k, metric=gower, seed=0), ct.kprototypes(X, k, seed=0)
    assert medoids.cost == pytest.approx(D[:, medoids.medoids].min(axis=1).sum(), abs=1e-4)
    if not any("UInt64" in name for name in frame):  # a float cannot tell those means apart
        assert prototypes.predict(prototypes.centers).tolist() == list(range(k))
    tree = ct.agglomerative(X, "complete", metric=gower)
    assert tree.heights.max(initial=0) == pytest.approx(D.max(), abs=1e-6)
    for result in medoids, prototypes, ct.dbscan(X, 0.21, 2, metric=gower), tree.cut(k=k):
        result = pickle.loads(pickle.dumps(result))
        if hasattr(result, "predict"):
            np.testing.assert_array_equal(result.predict(other), result.labels)
        assert type(result.profile(X)) is type(X)
        if result.n_clusters > 1:
            mean = ct.silhouette(other, result).mean
            assert ct.evaluate(X, result).silhouette == pytest.approx(mean, abs=1e-6)
    with may_refuse():
        assert type(ct.standardize(X)) is type(X)

    def columns(chosen):
        return LIBRARIES[pick(rng, LIBRARIES)](frame[chosen])

    filled = [name for name in frame if frame[name].notna().all()]
    differ = np.mean([np.not_equal.outer(*[frame[name].factorize()[0]] * 2) for name in filled], 0)
    np.testing.assert_allclose(ct.cdist(columns(filled), metric="hamming"), differ, atol=1e-6)
    if numeric := [name for name in filled if not name.startswith((*NOMINAL, "ordinal"))]:
        k = min(3, frame[numeric[0]].nunique())
        means = ct.kmeans(columns(numeric), k, scale="robust", seed=0)
        np.testing.assert_array_equal(means.predict(other), means.labels)
    for metric in "euclidean", "jaccard":
        with may_refuse():
            assert np.isfinite(ct.pdist(X, metric=metric, missing="drop")).all()


@pytest.mark.parametrize("seed", range(24))
def test_generated_frames(seed):
    check_frame(seed)
