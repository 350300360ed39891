import numpy as np
import plain_kmeans as plain
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.cluster import KMeans
from support import (
    assert_interruptible,
    assert_same_on_any_threads,
    blobs,
    case_input,
    column,
    needs_shared,
    reference_cases,
    same_partition,
    table,
)

import coterie as ct

STARTS = ["k-means++", "random", "hierarchical", "bisecting"]


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("metric", ["euclidean", "cosine", "manhattan"])
@pytest.mark.parametrize(
    ("n", "d", "k"), [(50, 2, 1), (333, 3, 7), (20_000, 5, 13), (3000, 19, 41), (600, 301, 5)]
)
def test_follows_plain_lloyd(isa, dtype, metric, n, d, k):
    X = blobs(n, d, 6, spread=1.5, dtype=dtype)
    result = ct.kmeans(X, k, metric=metric, init=X[:k], max_iter=8, tol=0)
    labels, centers, cost = plain.lloyd(X, X[:k].astype(float), 8, metric)
    rounded = dtype == np.float32 and metric == "cosine"  # the unit rows are float32
    assert np.count_nonzero(result.labels != labels) <= (n // 2000 if rounded else 0)
    assert_allclose(result.centers, centers, atol=1e-3 if rounded else 1e-12)
    assert_allclose(result.cost, cost, rtol=1e-5 if rounded else 1e-11)


def lattice(rng):
    return rng.integers(12, size=(4000, 3)).astype(float)


def far_groups(rng):
    return rng.normal(size=(4000, 3)) + 1e9 * rng.integers(3, size=(4000, 1))


def heavy_tails(rng):
    return rng.standard_cauchy((4000, 2)) ** 3


def uneven_columns(rng):
    return rng.normal(size=(4000, 4)) * [1e-6, 1, 1e6, 1e-20]


def vast_range(rng):
    return rng.normal(size=(4000, 2)) * 10.0 ** rng.integers(-40, 40, size=(4000, 1))


@pytest.mark.parametrize("metric", ["euclidean", "manhattan"])
@pytest.mark.parametrize("make", [lattice, far_groups, heavy_tails, uneven_columns, vast_range])
def test_screens_never_change_a_label(isa, metric, make):
    X = make(np.random.default_rng(0))
    for steps in 1, 2, 5, 30:
        result = ct.kmeans(X, 24, metric=metric, init="random", max_iter=steps, tol=0, seed=1)
        costs = plain.costs(X, result.centers, metric)
        assert_allclose(costs[np.arange(len(X)), result.labels], costs.min(axis=1), rtol=1e-14)
        assert_array_equal(result.predict(X), result.labels)


def test_more_centers_than_each_can_list():
    X = np.random.default_rng(0).random((60_000, 8))
    X[::4] = X[::4] * 4 - 1.5  # far enough out to need every centre
    start = X[1::4][:1600]
    peer = KMeans(1600, init=start, n_init=1, max_iter=2, tol=0).fit(X)
    assert_array_equal(ct.kmeans(X, 1600, init=start, max_iter=2, tol=0).labels, peer.labels_)


def test_ties_go_to_the_lowest_index(isa):
    result = ct.kmeans(column([4, 0, 2]), 3, init=column([4, 0, 2]))
    assert result.predict(column([1, 3] * 20)).tolist() == [1, 0] * 20
    assert result.predict([[3]]) == 0


@reference_cases("kmeans")
def test_agrees_with_r(case):
    X, _ = case_input(case)
    update = {"Lloyd": "batch", "MacQueen": "incremental"}[case["algorithm"]]
    result = ct.kmeans(X, len(case["centers"]), init=case["init_centers"], update=update, tol=0)
    assert result.labels.tolist() == case["labels"]
    assert result.sizes.tolist() == case["sizes"]
    assert_allclose(result.centers, case["centers"], rtol=1e-11, atol=1e-13)
    assert_allclose(result.cluster_costs, case["within_ss"], rtol=1e-11)
    assert (result.n_iter, result.converged) == (case["iterations"], True)


def test_agrees_with_scikit_learn():
    X = blobs(5000, 8, 10, spread=1)
    peer = KMeans(12, init=X[:12], n_init=1, tol=0).fit(X)
    result = ct.kmeans(X, 12, init=X[:12], tol=0)
    assert_array_equal(result.labels, peer.labels_)
    assert result.n_iter == peer.n_iter_
    assert_allclose(result.transform(X), peer.transform(X), atol=1e-6)


@pytest.mark.parametrize("init", STARTS)
@pytest.mark.parametrize("metric", ["euclidean", "cosine", "manhattan"])
def test_every_start_gives_a_whole_result(init, metric):
    X = blobs(2500, 4, 8)
    rough = ct.kmeans(X, 8, metric=metric, init=init, refine=False, seed=3)
    refined = ct.kmeans(X, 8, metric=metric, init=init, seed=3)
    for result in rough, refined:
        plain.assert_whole(result, X, 8, metric)
    assert refined.cost <= rough.cost


@pytest.mark.parametrize("options", [{}, {"metric": "manhattan"}, {"trim": 0.02}])
def test_same_on_any_threads(isa, options):
    X = blobs(70_000 if not options else 20_000, 3, 9)

    def fit(threads):
        result = ct.kmeans(X, 9, seed=0, threads=threads, **options)
        return result.labels, result.centers, result.cost, result.n_iter

    assert_same_on_any_threads(fit)


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "manhattan"])
@pytest.mark.parametrize("options", [{}, {"trim": 0.1}, {"scale": "zscore"}])
def test_weights_are_repeats(metric, options):
    X, repeats = blobs(400, 3, 4), np.random.default_rng(0).integers(4, size=400)
    start = np.vstack([X[:4], [[90, -70, 80]]])  # the last cluster starts empty
    options = {"metric": metric, "init": start, "tol": 0, **options}
    weighted = ct.kmeans(X, 5, sample_weight=repeats, **options)
    repeated = ct.kmeans(X.repeat(repeats, axis=0), 5, **options)
    assert_array_equal(weighted.labels.repeat(repeats), repeated.labels)
    assert_allclose(weighted.centers, repeated.centers, atol=1e-12)
    assert weighted.cost == pytest.approx(repeated.cost)


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "manhattan"])
@pytest.mark.parametrize("options", [{}, {"trim": 0.05}, {"update": "incremental"}])
def test_cost_never_rises(metric, options):
    X = blobs(500, 3, 1)
    runs = [ct.kmeans(X, 6, metric=metric, init=X[:6], max_iter=i, **options) for i in range(1, 9)]
    assert (np.diff([run.cost for run in runs]) <= 1e-9).all()
    assert not runs[0].converged
    plain.assert_whole(runs[0], X, 6, metric)


def test_tol_is_a_share_of_the_current_cost():
    X = np.vstack([blobs(3000, 2, 1), [[1e9, 1e9]]])
    start = X[-9:]
    stopped = ct.kmeans(X, 9, init=start, tol=1e-3)
    costs = [plain.lloyd(X, start, steps)[2] for steps in range(stopped.n_iter)]
    gains = -np.diff(costs) / costs[1:]
    assert stopped.converged
    assert gains[-1] <= 1e-3 < gains[:-1].min()


def test_restarts_keep_the_cheapest():
    X = blobs(600, 2, 12, spread=9)
    costs = [
        ct.kmeans(X, 12, init="random", n_init=n, refine=False, seed=0).cost for n in (1, 5, 30)
    ]
    assert costs[0] >= costs[1] >= costs[2] < costs[0]


def test_seeds():
    X, state = blobs(300, 2, 1), np.random.get_state()[1].copy()  # noqa: NPY002

    def start(seed):
        return ct.kmeans(X, 5, max_iter=1, seed=seed).centers.tobytes()

    rng = np.random.default_rng(1)
    assert start(7) == start(np.int32(7)) != start(8)
    assert start(np.random.default_rng(1)) == start(rng) != start(rng)
    assert start(None) != start(None)
    assert_array_equal(np.random.get_state()[1], state)  # noqa: NPY002


def test_scale_missing_and_names():
    penguins = table("penguins.csv").iloc[:, [0, 2, 3, 4, 5]]
    result = ct.kmeans(penguins, 3, scale="zscore", missing="drop", names="species", seed=0)
    assert np.flatnonzero(result.dropped).tolist() == [3, 271]
    assert_array_equal(result.labels == -1, result.dropped)
    assert_array_equal(result.names, penguins.species)
    sizes = penguins.iloc[:, 1:]
    assert_allclose(result.centers, sizes.groupby(result.labels).mean().loc[0:])
    assert result.cost == pytest.approx(378.2832, abs=1e-3)
    assert_array_equal(result.predict(penguins.iloc[:, ::-1]), result.labels)
    assert_allclose(result.transform(penguins).min(axis=1), result.distances)
    again = ct.kmeans(sizes, 3, init=result.centers, scale="zscore", missing="drop")
    assert_array_equal(again.labels, result.labels)


def test_large_offset():
    X = 1.7e9 + column([0, 1, 2, 10, 11, 12])
    result = ct.kmeans(X, 2, seed=0)
    assert same_partition(result, [0, 0, 0, 1, 1, 1])
    assert result.cost == 4
    assert_array_equal(result.predict(X), result.labels)


def test_narrow_sums():
    X = np.tile(np.float32(1.1) * np.array([0, 1, 10, 11], np.float32), 2_500_000)
    result = ct.kmeans(X, 2, init=[[0], [12]])
    assert_allclose(result.centers, [[0.55], [11.55]], rtol=1e-7)
    assert result.cost == pytest.approx(3.025e6, rel=1e-6)


def test_a_huge_row_passing_through_leaves_no_trace():
    X = column([*np.linspace(0, 1, 1000), 1e60, 1e100])
    result = ct.kmeans(X, 3, init=column([0, 1e120, 1e125]), tol=0)
    assert_allclose(np.sort(result.centers[:, 0]), [0.5, 1e60, 1e100], rtol=1e-15)


@pytest.mark.parametrize(
    ("dtype", "unit"), [(float, 1e-200), (float, 1e120), (np.float32, 1e-30), (np.float32, 1e30)]
)
def test_extreme_units(dtype, unit):
    X = blobs(500, 2, 5, spread=20)
    expected, scaled = ct.kmeans(X, 5, seed=0), (X * unit).astype(dtype)
    result = ct.kmeans(scaled, 5, seed=0)
    assert same_partition(result, expected)
    assert_allclose(result.distances / unit, expected.distances, atol=1e-4)
    assert_allclose(result.transform(scaled).min(axis=1) / unit, expected.distances, atol=1e-4)
    assert_array_equal(result.predict(np.vstack([scaled, [[1e-100, 0]]]))[:-1], result.labels)


def test_values_whose_squares_overflow_are_refused():
    with pytest.raises(ValueError, match="too large"):
        ct.kmeans(column([0, 1, 3e200]), 2)


def test_centers_too_small_for_a_float_are_refused():
    with pytest.raises(ValueError, match="too small for centres"):
        ct.kmeans(blobs(160, 3, 4) * 1e-320, 4)


@pytest.mark.parametrize("method", [ct.kmeans, ct.bisecting_kmeans, ct.fuzzy_cmeans])
def test_too_few_distinct_rows(method):
    for k in 3, 10**12:
        with pytest.raises(ValueError, match="only 2 distinct rows"):
            method(column([0, -0.0, 0, 5, 5, 5]), k)
    with pytest.raises(ValueError, match="only 2 distinct rows"):
        method(column([0, 1, 2]), 3, sample_weight=[1, 0, 1])


@pytest.mark.parametrize("init", STARTS)
def test_as_many_clusters_as_distinct_rows(init):
    X = column([0.1] * 3000 + [0.7] * 3 + [0.3, 0.2])
    result = ct.kmeans(X, 4, init=init, seed=0)
    assert (sorted(result.sizes), result.cost) == ([1, 1, 3, 3000], 0)


@pytest.mark.parametrize("empty", ["farthest", "split"])
def test_empty_cluster(empty):
    result = ct.kmeans(column([0, 1, 10, 11]), 3, init=column([0, 1, 100]), empty=empty)
    assert result.sizes.all()
    assert result.cost == 0.5


def test_many_empty_clusters_restart_one_after_another():
    rng = np.random.default_rng(0)
    X, weights = rng.normal(size=(30_000, 3)), np.arange(30_000) % 3
    X[::3] += 50  # rows without weight, which hold the last centre until it moves
    start = np.vstack([np.zeros((19, 3)), X[0]])
    centers = start.copy()
    for j in range(1, 20):
        centers[j] = X[(ct.cdist(X, centers).min(axis=1) * (weights > 0)).argmax()]
    result = ct.kmeans(X, 20, init=start, sample_weight=weights, max_iter=1, threads=3)
    expected = ct.kmeans(X, 20, init=centers, sample_weight=weights, max_iter=1)
    assert_allclose(result.centers, expected.centers)
    assert_array_equal(result.labels, result.predict(X))


def test_empty_cluster_rules_differ():
    X, start = column([-3] * 9 + [3] * 9 + [100] * 9 + [105]), column([0, 100, 1000])
    assert ct.kmeans(X, 3, init=start).centers[2] == 105
    assert ct.kmeans(X, 3, init=start, empty="split").centers[2] == -3


def test_escapes_local_optima():
    steps = [10 * i + side for i in range(5) for side in (-1, 1)]
    X = np.array([(x, y) for x in steps for y in steps])
    assert {ct.kmeans(X, 25, seed=seed).cost for seed in range(100)} == {200}


def test_does_not_stop_early_beside_an_outlier():
    X = column([*range(100), 1e6])
    assert max(ct.kmeans(X, 3, seed=seed).cost for seed in range(20)) <= 20850


def test_few_clusters_are_refined_on_every_seed():
    X = ct.standardize(table("penguins.csv").iloc[:, 2:6].dropna().to_numpy())
    assert max(ct.kmeans(X, 5, seed=seed).cost for seed in range(100)) < 235  # one trap is at 283


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("n_outliers", [0, 600])
def test_refines_many_rows_to_a_center(weighted, n_outliers):
    """The coreset must hold the two rows that cost nothing, and none that is trimmed."""
    rng = np.random.default_rng(0)
    truth = np.repeat([0, 1, 2, 3, -1], [20_000, 20_000, 20_000, 2, n_outliers])
    X = column(np.array([0, 30, 60, 5000, 0])[truth] + rng.normal(size=len(truth)) * (truth < 3))
    X[truth < 0] = rng.uniform(-2e6, -1e6, (n_outliers, 1))
    weights = np.where(truth == 1, 3.0, 1) if weighted else None
    options = {
        "init": column([-1, 1, 45, 5000]),
        "sample_weight": weights,
        "trim": (n_outliers + 0.5) / (weights.sum() if weighted else len(X)) if n_outliers else 0,
    }
    assert ct.compare(ct.kmeans(X, 4, **options).labels, truth).adjusted_rand < 0.6
    for seed in range(5):
        one, three = (
            ct.kmeans(X, 4, refine=True, seed=seed, threads=threads, **options)
            for threads in (1, 3)
        )
        assert_allclose(np.sort(one.centers[:, 0]), [0, 30, 60, 5000], atol=0.1)
        assert_array_equal(one.centers, three.centers)


def test_small_far_group():
    result = ct.kmeans(column([0, 1] * 4995 + [1000] * 10), 2, seed=0)
    assert (sorted(result.centers[:, 0]), result.cost) == ([0.5, 1000], 2497.5)


@needs_shared
@pytest.mark.parametrize("file", ["s1.csv", "a3.csv", "unbalance.csv", "d31.csv", "birch1.csv.gz"])
def test_finds_every_true_center(file):
    frame = table(f"benchmarks/{file}")
    X, truth = frame[["x", "y"]].to_numpy(float), frame.groupby("label").mean().to_numpy()
    for seed in range(20):
        gaps = plain.costs(truth, ct.kmeans(X, len(truth), seed=seed).centers)
        assert gaps.argmin(axis=0)[gaps.argmin(axis=1)].tolist() == list(range(len(truth)))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"k": 0}, "k must be at least 1"),
        ({"k": 2.0}, "k must be an integer"),
        ({"init": "best"}, "init must be one of"),
        ({"init": [[0, 0]]}, "init has 1 centres, but k is 2"),
        ({"init": [[0], [1]]}, "init has 1 column "),
        ({"init": [[0, 0], [np.nan, 1]]}, "row 1"),
        ({"metric": "jaccard"}, r'ct\.kmedoids\(X, k, metric="jaccard"\)'),
        ({"metric": "precomputed"}, "kmedoids"),
        ({"metric": "euclidian"}, "metric must be one of"),
        ({"max_iter": 0}, "max_iter"),
        ({"tol": -1}, "tol"),
        ({"trim": 1}, "trim"),
        ({"empty": "drop"}, "empty"),
        ({"refine": "yes"}, "refine"),
        ({"seed": 1.5}, "seed"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        ct.kmeans(blobs(10, 2, 2), **{"k": 2} | options)


def test_progress_names_each_stage():
    reports = []
    ct.kmeans(blobs(200, 2, 3), 3, seed=0, progress=reports.append)
    assert list(dict.fromkeys(r.stage for r in reports)) == ["seeding", "iterating", "refining"]


@pytest.mark.parametrize(
    "options", [{}, {"init": "random"}, {"init": "random", "update": "incremental"}]
)
def test_interruptible(options):
    X = blobs(40_000, 64, 1, dtype=np.float32)

    def fit(progress):
        ct.kmeans(X, 500, tol=0, progress=lambda p: p.stage != "seeding" and progress(p), **options)

    assert_interruptible(fit if options else lambda progress: ct.kmeans(X, 9000, progress=progress))
