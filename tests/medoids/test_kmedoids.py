import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.spatial.distance import squareform
from support import (
    assert_interruptible,
    assert_same_on_any_threads,
    blobs,
    case_input,
    column,
    reference_cases,
)

import coterie as ct
from coterie._methods.medoids import search

METHODS = pytest.mark.parametrize("method", ["fasterpam", "pam", "clara"])
EXACT_METHODS = pytest.mark.parametrize("method", ["fasterpam", "pam"])


@pytest.fixture
def on_demand(monkeypatch):
    monkeypatch.setattr(search, "MAX_MATRIX_BYTES", 0)


def cost(D, medoids, w=1):
    return (w * D[medoids].min(axis=0)).sum()


def swap_costs(D, medoids, w):
    """[c, j] is the cost with row c in place of medoid j."""
    others = (D[np.delete(medoids, j)].min(axis=0, initial=np.inf) for j in range(len(medoids)))
    return np.transpose([np.minimum(D, nearest) @ w for nearest in others])


def lowest(costs):
    return np.flatnonzero(costs <= costs.min() * (1 + 1e-13))


def slow_swaps(D, start, w, eager):
    """The medoids and the number of swaps, by the definitions."""
    medoids, n_swaps, at = np.array(start), 0, 0
    while True:
        costs = swap_costs(D, medoids, w)
        helpful = np.flatnonzero(costs.min(axis=1) < cost(D, medoids, w) * (1 - 1e-13))
        if not helpful.size:
            return medoids, n_swaps
        at = min(helpful, key=lambda c: (c - at) % len(D)) if eager else lowest(costs.min(1))[0]
        medoids[min(lowest(costs[at]), key=lambda j: medoids[j])] = at
        n_swaps += 1


def slow_build(D, k, w):
    medoids = []
    for _ in range(k):
        medoids.append(lowest(np.minimum(D, D[medoids].min(axis=0, initial=np.inf)) @ w)[0])
    return sorted(medoids)


def assert_consistent(result, D, w=1):
    np.testing.assert_array_equal(result.labels, D[:, result.medoids].argmin(axis=1))
    assert result.cost == pytest.approx(cost(D, result.medoids, w), rel=1e-12)
    assert result.cluster_costs.sum() == pytest.approx(result.cost, rel=1e-12)
    assert result.sizes.min() > 0


def assert_no_swap_helps(result, D, w=None):
    w = np.ones(len(D)) if w is None else w
    assert result.converged
    assert swap_costs(D, result.medoids, w)[w > 0].min() >= result.cost * (1 - 1e-11)
    assert_consistent(result, D, w)


@reference_cases("pam")
def test_the_answers_of_r(case, isa):
    X, metric = case_input(case)
    built = ct.kmedoids(X, case["k"], metric=metric, method="pam", max_iter=0)
    assert built.cost == pytest.approx(case["build_cost"], rel=1e-12)
    assert built.medoids.tolist() == case["build_medoids"]
    for given, how in (X, metric), (ct.pdist(X, metric=metric), "precomputed"):
        result = ct.kmedoids(given, case["k"], metric=how, method="pam")
        assert result.medoids.tolist() == case["medoids"]
        assert result.labels.tolist() == case["labels"]
        assert result.cost == pytest.approx(case["total_cost"], rel=1e-12)


@EXACT_METHODS
@pytest.mark.parametrize("k", [1, 2, 7])
@pytest.mark.parametrize("tied", [False, True])
def test_every_swap_is_that_of_the_definition(isa, method, k, tied):
    X = np.rint(blobs(420, 2, 5)) if tied else blobs(420, 2, 5)
    w = np.ones(420) if tied else np.random.default_rng(0).uniform(0.1, 3, 420)
    D, start = ct.cdist(X, metric="manhattan"), np.unique(X, axis=0, return_index=True)[1][:k]
    medoids, n_swaps = slow_swaps(D, start, w, method == "fasterpam")
    for given, metric in (X, "manhattan"), (D, "precomputed"), (squareform(D), "precomputed"):
        weights = None if tied else w
        result = ct.kmedoids(
            given, k, metric=metric, method=method, init=start, sample_weight=weights
        )
        assert (result.medoids.tolist(), result.n_swaps) == (medoids.tolist(), n_swaps)
        assert_consistent(result, D, w)


@pytest.mark.parametrize("tied", [False, True])
def test_build_is_greedy(isa, tied):
    X = np.rint(blobs(500, 2, 9)) if tied else blobs(500, 2, 9)
    w = np.random.default_rng(0).integers(1, 4, 500)
    result = ct.kmedoids(X, 25, metric="chebyshev", init="build", max_iter=0, sample_weight=w)
    assert result.medoids.tolist() == slow_build(ct.cdist(X, metric="chebyshev"), 25, w)
    assert (result.n_iter, result.converged) == (0, False)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("metric", ["euclidean", "sqeuclidean", "cosine", "hamming"])
@pytest.mark.parametrize(("d", "k"), [(3, 60), (40, 4)])
def test_rows_and_their_matrix_give_one_answer(isa, on_demand, metric, dtype, d, k):
    X = np.rint(blobs(2200 if d == 3 else 600, d, 12, dtype=dtype))
    result = ct.kmedoids(X, k, metric=metric, seed=1)
    D = ct.cdist(X, metric=metric)
    for given in D, ct.pdist(X, metric=metric):
        other = ct.kmedoids(given, k, metric="precomputed", seed=1)
        np.testing.assert_array_equal(other.medoids, result.medoids)
        assert other.cost == result.cost
    np.testing.assert_array_equal(result.predict(X), result.labels)
    np.testing.assert_array_equal(result.transform(X), D[:, result.medoids])


@pytest.mark.parametrize("d", [100, 1100])
def test_keeping_a_matrix_changes_nothing(monkeypatch, d):
    X = blobs(300, d, 5, spread=0.3)
    kept = ct.kmedoids(X, 6, seed=0)
    monkeypatch.setattr(search, "MAX_MATRIX_BYTES", 0)
    np.testing.assert_array_equal(ct.kmedoids(X, 6, seed=0).medoids, kept.medoids)


@pytest.mark.parametrize("seed", range(60))
def test_random_problems_end_where_no_swap_helps(seed):
    rng = np.random.default_rng(seed)
    n = rng.choice([2, 5, 63, 65, 130, 300])
    X = blobs(n, rng.integers(1, 5), 4, spread=rng.choice([0, 5, 1e9]), seed=seed)
    if seed % 3 == 0:
        X = np.rint(X)
    if seed % 4 == 0:
        X[0] = 1e13
    w = rng.choice([0, 1e-3, 1, 50], n) if seed % 2 else np.ones(n)
    w[-1] = 1
    k = rng.integers(1, min(len(np.unique(X[w > 0], axis=0)), 20) + 1)
    method, init = rng.choice(["pam", "fasterpam"]), rng.choice(["build", "random", "k-medoids++"])
    result = ct.kmedoids(X, k, method=method, init=init, sample_weight=w, seed=seed)
    assert_no_swap_helps(result, ct.cdist(X), w)
    assert w[result.medoids].min() > 0


@EXACT_METHODS
def test_dissimilarities_need_not_be_a_metric(method):
    D = squareform(np.random.default_rng(0).integers(0, 300, 200 * 199 // 2)).astype(float)
    assert_no_swap_helps(ct.kmedoids(D, 9, metric="precomputed", method=method, seed=0), D)


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "cosine"])
def test_sparse_rows(on_demand, metric):
    X = sparse.random_array((1100, 30), density=0.15, rng=0, format="csr")
    result = ct.kmedoids(X, 5, metric=metric, seed=0)
    assert_no_swap_helps(result, ct.cdist(X, metric=metric))
    for given in X, X.toarray():
        np.testing.assert_array_equal(result.predict(given), result.labels)


@EXACT_METHODS
def test_a_weight_is_a_repeated_row(method):
    X, w = blobs(500, 3, 6, spread=1), np.random.default_rng(0).integers(0, 4, 500)
    origin, start = np.repeat(np.arange(500), w), [9, 500, 77, 300, 201, 640]
    repeated = ct.kmedoids(X[origin], 6, method=method, init=start)
    weighted = ct.kmedoids(X, 6, method=method, init=origin[start], sample_weight=w)
    np.testing.assert_array_equal(weighted.medoids, origin[repeated.medoids])
    np.testing.assert_array_equal(weighted.labels[origin], repeated.labels)
    assert weighted.cost == pytest.approx(repeated.cost)


def test_given_medoids_keep_their_order():
    X = column([0, 1, 2, 10, 11, 12])
    start = np.array([5, 0], np.uint8)
    assert ct.kmedoids(X, 2, init=start).medoids.tolist() == [4, 1]
    assert ct.kmedoids(X, 2, init=start, max_iter=0).labels.tolist() == [1, 1, 1, 0, 0, 0]
    assert start.tolist() == [5, 0]


@METHODS
@pytest.mark.parametrize("max_iter", [0, 1, None])
def test_a_start_with_equal_rows_is_repaired(method, max_iter):
    X = column([0, 0, 0, 1, 10, 11])
    result = ct.kmedoids(X, 4, method=method, init=[0, 1, 1, 2], max_iter=max_iter)
    assert sorted(X[result.medoids, 0]) == [0, 1, 10, 11]


@EXACT_METHODS
def test_a_run_cut_short(method):
    X = blobs(600, 2, 10)
    result = ct.kmedoids(X, 10, method=method, init=range(10), max_iter=1)
    assert (result.n_iter, result.converged) == (1, False)
    assert_consistent(result, ct.cdist(X))


def test_restarts_keep_the_best():
    X = blobs(300, 6, 1)
    costs = [
        ct.kmedoids(X, 20, n_init=n_init, refine=False, seed=3).cost for n_init in (1, 2, 4, 30)
    ]
    assert costs == sorted(costs, reverse=True)
    assert costs[-1] < costs[0]


def test_seeds():
    X = blobs(200, 2, 1)

    def start(seed):
        return ct.kmedoids(X, 8, max_iter=0, seed=seed).medoids.tolist()

    assert start(1) == start(1) != start(2)
    assert start(np.random.default_rng(1)) == start(np.random.default_rng(1)) != start(None)


def test_clara_comes_close():
    X = blobs(4000, 3, 8)
    exact = ct.kmedoids(X, 8, seed=0)
    one, five = (
        ct.kmedoids(X, 8, method="clara", sample_size=300, n_init=n_init, seed=0)
        for n_init in (1, None)
    )
    assert exact.cost < five.cost <= one.cost < 1.1 * exact.cost
    np.testing.assert_array_equal(five.predict(X), five.labels)
    assert five.cost == pytest.approx(ct.cdist(X, X[five.medoids]).min(axis=1).sum())


def test_clara_on_a_matrix_and_with_weights():
    X, w = blobs(600, 2, 5), np.tile([0, 1, 100], 200)
    options = {"method": "clara", "sample_size": 50, "sample_weight": w, "seed": 0}
    result = ct.kmedoids(X, 5, **options)
    assert_consistent(result, ct.cdist(X), w)
    assert w[result.medoids].min() > 0
    for D in ct.cdist(X), ct.pdist(X):
        other = ct.kmedoids(D, 5, metric="precomputed", **options)
        np.testing.assert_array_equal(other.medoids, result.medoids)


def test_clara_keeps_given_medoids_that_the_sample_would_not_need():
    X = column([*range(1000), 1e6])
    result = ct.kmedoids(X, 2, method="clara", sample_size=5, init=[1000, 3], max_iter=0, seed=0)
    assert result.medoids.tolist() == [1000, 3]


def test_clara_finds_k_distinct_rows_however_rare():
    X = column([0] * 5000 + [1, 2])
    assert ct.kmedoids(X, 3, method="clara", sample_size=10, seed=0).cost == 0
    with pytest.raises(ValueError, match="3 distinct rows"):
        ct.kmedoids(X, 4, method="clara", sample_size=10)
    with pytest.raises(ValueError, match="5002 rows in all"):
        ct.kmedoids(X, 5003, method="clara")


@METHODS
@pytest.mark.parametrize("init", ["build", "random", "k-medoids++", [0, 1, 3]])
def test_too_few_distinct_rows(method, init):
    with pytest.raises(ValueError, match="only 2 distinct rows"):
        ct.kmedoids(column([0, 0, 0, 5, 5, 5]), 3, method=method, init=init)
    with pytest.raises(ValueError, match="only 2 distinct rows"):
        ct.kmedoids(column(range(5)), 3, method=method, init=init, sample_weight=[1, 0, 0, 0, 1])


@METHODS
def test_pitfalls(method):
    def fit(X, k, **options):
        return ct.kmedoids(X, k, method=method, seed=0, **options)

    times = 1.7e9 + column([0, 1, 2, 10, 11, 12])
    result = fit(times, 2)
    assert result.labels.tolist() == result.predict(times).tolist() == [0, 0, 0, 1, 1, 1]
    assert result.cost == 4
    for unit in 1e-200, 1e200:
        assert fit(unit * column([0, 1, 2, 10, 11, 12]), 2).cost == pytest.approx(
            4 * unit, 1e-12, 0
        )
    assert fit(column([0, 1, 10, 11]), 4).cost == fit([[3, 4]], 1).cost == 0
    assert fit(column([*range(100), 1e6]), 3).cost == 1250
    assert sorted(fit(column([0, 1] * 995 + [1000] * 10), 2).sizes) == [10, 1990]
    with pytest.raises(ValueError, match="precomputed"):
        fit(ct.cdist(column([0, 1, 4, 9])), 2)
    with pytest.raises(ValueError, match="entry 1"):
        fit([1, -3, 2], 2, metric="precomputed")


def test_a_grid_of_groups_is_found_on_every_seed():
    steps = (10 * np.arange(5)[:, None] + [-1, 1]).ravel()
    X = np.array([(x, y) for x in steps for y in steps])
    for seed in range(100):
        assert ct.kmedoids(X, 25, seed=seed).cost == pytest.approx(25 * (4 + 8**0.5))


def test_frames_scaling_names_and_dropped_rows():
    frame = pd.DataFrame(
        {"id": list("abcdefg"), "x": [np.nan, 0, 1, 2, 10, 11, 12], "y": [0, 0, 1, 2, 0, 1, 2]}
    )
    result = ct.kmedoids(frame, 2, names="id", missing="drop", scale="robust", init=[1, 6])
    assert result.labels[0] == -1
    np.testing.assert_array_equal(result.labels[result.medoids], [0, 1])
    np.testing.assert_array_equal(result.predict(frame[["y", "id", "x"]]), result.labels)
    assert np.isnan(result.transform(frame)[0]).all()
    assert np.nansum(result.transform(frame).min(axis=1)) == pytest.approx(result.cost)
    assert result.predict(frame[:0]).size == 0
    assert result.predict(frame[:1]).tolist() == [-1]
    with pytest.raises(ValueError, match="row 0, which is dropped"):
        ct.kmedoids(frame, 2, names="id", missing="drop", init=[0, 6])


def test_predict_from_distances():
    X, new = blobs(300, 3, 4), blobs(20, 3, 4, seed=1)
    result = ct.kmedoids(ct.pdist(X), 4, metric="precomputed", seed=0)
    D, expected = ct.cdist(new, X), ct.kmedoids(X, 4, seed=0).predict(new)
    for given in D, np.asfortranarray(D), pd.DataFrame(D), D.tolist():
        np.testing.assert_array_equal(result.predict(given), expected)
    np.testing.assert_array_equal(result.predict(ct.cdist(X) - 1e-16 * np.eye(300)), result.labels)
    np.testing.assert_array_equal(result.predict(ct.pdist(X)), result.labels)
    with pytest.raises(ValueError, match=r"300 fitted rows.*\[row\]"):
        result.predict(D[0])
    for bad in np.nan, np.inf, -1:
        D[7, result.medoids[1]] = bad
        with pytest.raises(ValueError, match=rf"entry \(7, {result.medoids[1]}\)"):
            result.predict(D)


@pytest.mark.parametrize("order", ["C", "F"])
def test_rounded_symmetry_breaks_ties_as_predict_does(order):
    D = np.array(ct.cdist(column([0, 0, 0, 1, 2, 2, 2])), order=order)
    D[3, :3] += 1e-15
    result = ct.kmedoids(D, 2, metric="precomputed", seed=0)
    assert result.labels.tolist() == result.predict(D).tolist() == [0, 0, 0, 1, 1, 1, 1]


def test_more_medoids_than_one_block_holds():
    X = blobs(500, 2, 3)
    assert_consistent(ct.kmedoids(X, 400, seed=0), ct.cdist(X))


@pytest.mark.parametrize(
    ("options", "error", "match"),
    [
        ({"k": 0}, ValueError, "k must be"),
        ({"k": 2.0}, TypeError, "k must be"),
        ({"k": 10**12}, ValueError, "only 4 distinct rows"),
        ({"method": "alternate"}, ValueError, "method"),
        ({"init": "first"}, ValueError, "init"),
        ({"init": [0]}, ValueError, "k=2 rows"),
        ({"init": [0.0, 1.0]}, ValueError, "integers"),
        ({"init": [0, 4]}, ValueError, "holds 4"),
        ({"init": [0, -1]}, ValueError, "holds -1"),
        ({"n_init": 0}, ValueError, "n_init"),
        ({"max_iter": -1}, ValueError, "max_iter"),
        ({"sample_size": 3}, ValueError, "clara"),
        ({"sample_size": 1, "method": "clara"}, ValueError, "at least 2"),
        ({"sample_weight": [1e100] * 4}, ValueError, "overflow"),
    ],
)
def test_bad_options(options, error, match):
    with pytest.raises(error, match=match):
        ct.kmedoids(1e250 * column([0, 1, 4, 9]), **{"k": 2, **options})


@METHODS
@pytest.mark.parametrize("metric", ["euclidean", "precomputed"])
def test_same_bits_on_any_threads(method, metric):
    X = blobs(2300, 4, 10, spread=2)
    X = ct.cdist(X) if metric == "precomputed" else X

    def fit(threads):
        options = {"method": method, "n_init": 1, "seed": 0, "threads": threads}
        result = ct.kmedoids(X, 6, metric=metric, **options)
        return result.medoids, result.labels, result.cost, result.n_swaps

    assert_same_on_any_threads(fit)


@METHODS
def test_ctrl_c(method):
    X = blobs(100_000, 8, 1)
    size = 90_000 if method == "clara" else None
    assert_interruptible(
        lambda progress: ct.kmedoids(
            X, 3000, method=method, sample_size=size, progress=progress, seed=0
        )
    )
