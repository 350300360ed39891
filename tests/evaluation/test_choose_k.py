import functools

import matplotlib.pyplot as plt
import numpy as np
import pytest
from scipy import sparse
from sklearn.cluster import KMeans
from support import assert_same_on_any_threads, blobs, column, needs_shared, table

import coterie as ct
from coterie._evaluation.choosing.elbow import find_elbow

MEASUREMENTS = ["bill_length_mm", "bill_depth_mm", "flipper_length_mm", "body_mass_g"]
SIX_GROUPS = column(np.add.outer(range(0, 60, 10), [-1, -0.5, 0, 0.5, 1]).ravel())


def check_against_single_calls(choice, X):
    assert list(choice) == choice.ks.tolist()
    for k, cost, width in zip(choice.ks, choice.costs, choice.silhouettes, strict=True):
        assert choice[k].n_clusters == k
        if hasattr(choice[k], "cost"):
            assert cost == choice[k].cost
        assert (
            np.isnan(width) if k == 1 else width == pytest.approx(ct.silhouette(X, choice[k]).mean)
        )


@pytest.mark.parametrize(
    ("method", "options"),
    [
        (ct.kmeans, {}),
        (ct.kmeans, {"metric": "cosine"}),
        (ct.kmeans, {"metric": "sqeuclidean"}),
        (ct.kmeans, {"metric": "manhattan", "scale": "range"}),
        (ct.kmeans, {"trim": 0.1}),
        (ct.bisecting_kmeans, {}),
        (ct.fuzzy_cmeans, {"m": 1.5}),
        (ct.kmedoids, {"metric": "chebyshev"}),
        (functools.partial(ct.kmedoids, method="clara"), {}),
        (ct.kprototypes, {}),
    ],
)
def test_each_k_is_what_the_method_gives(method, options):
    X = blobs(160, 3, 4)
    choice = ct.choose_k(X, [1, 2, 4], method=method, seed=0, **options)
    check_against_single_calls(choice, X)
    np.testing.assert_array_equal(choice[4], method(X, 4, seed=0, **options))


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "manhattan"])
def test_the_silhouettes_of_all_k_on_any_instruction_set(isa, metric):
    X = blobs(420, 3, 4)
    check_against_single_calls(
        ct.choose_k(X, [1, 2, 3, 6], metric=metric, effort="quick", seed=0), X
    )


def test_tables_sparse_rows_and_distances():
    penguins, X = table("penguins.csv"), np.abs(blobs(200, 6, 3))
    mixed = penguins[["island", "sex", *MEASUREMENTS]].drop([3, 271])
    for rows, options in [
        (penguins[MEASUREMENTS], {"scale": "zscore", "missing": "drop"}),
        (mixed, {"method": ct.kprototypes, "alpha": 0.3}),
        (mixed, {"method": ct.kmedoids, "metric": "gower"}),
        (sparse.csr_array(X), {"metric": "cosine"}),
        (ct.pdist(X), {"method": ct.kmedoids, "metric": "precomputed"}),
        (ct.cdist(X), {"method": ct.divisive, "metric": "precomputed"}),
    ]:
        check_against_single_calls(ct.choose_k(rows, [4, 1, 2], seed=0, **options), rows)


def test_a_tree_is_cut():
    X = blobs(300, 2, 4, spread=20) * [1, 100]
    tree = ct.agglomerative(X, scale="zscore")
    for choice in (
        ct.choose_k(X, method=tree),
        ct.choose_k(X, method=ct.agglomerative, scale="zscore"),
    ):
        check_against_single_calls(choice, X)
        # Each of Ward's merges adds half its squared height to the SSE.
        np.testing.assert_allclose(choice.costs, np.cumsum(tree.heights**2 / 2)[:-11:-1])


def test_a_column_of_names_takes_no_part():
    frame = table("iris.csv")
    tree = ct.agglomerative(frame, names="species")
    for method in tree, ct.agglomerative:
        assert ct.choose_k(frame, method=method, names="species")[2].names[0] == "setosa"


def test_the_cost_of_other_metrics():
    choice = ct.choose_k(
        column([0, 1, 10, 13]),
        [1, 2],
        method=ct.agglomerative,
        linkage="single",
        metric="manhattan",
    )
    np.testing.assert_allclose(choice.costs, [48 / 4, 1 / 2 + 3 / 2])


def test_any_function_gets_the_input_itself():
    X = blobs(200, 2, 3, spread=20)

    def fit(rows, k, n_init):
        assert rows is X
        return KMeans(k, n_init=n_init, random_state=0).fit(rows)

    for method in fit, lambda *arguments, n_init: fit(*arguments, n_init).labels_:
        choice = ct.choose_k(X, range(1, 5), method=method, n_init=2)
        assert choice.costs[2] == pytest.approx(fit(X, 3, 2).inertia_)
        assert choice.silhouettes[2] == pytest.approx(ct.silhouette(X, fit(X, 3, 2).labels_).mean)


def test_distances_are_shared_by_all_the_values_of_k():
    calls = []
    X = blobs(30, 2, 3)
    tree = ct.Tree(ct.agglomerative(X))
    ct.choose_k(X, method=tree, metric=lambda x, y: calls.append(1) or abs(x - y).sum())
    assert 30 * 29 / 2 <= len(calls) <= 2 * 30 * 30  # for the silhouettes, and for the gaps


def test_a_sample():
    X = blobs(500, 2, 3)
    choice = ct.choose_k(X, [2, 3], sample_size=50, seed=4)
    expected = ct.silhouette(X, choice[3], sample_size=50, seed=4).mean
    assert choice.silhouettes[1] == pytest.approx(expected)


@pytest.mark.parametrize("last", [7, 8, 15, 25, 30])
def test_the_elbow_stays_as_more_are_tried(last):
    choice = ct.choose_k(SIX_GROUPS, range(1, last + 1), seed=0)
    assert choice.elbow == choice.best == next(iter(choice.candidates)) == 6
    assert choice.recommended == 6


@needs_shared
@pytest.mark.parametrize(("name", "k"), [("s1", 15), ("d31", 31)])
def test_the_elbow_of_the_benchmarks(name, k):
    X = table(f"benchmarks/{name}.csv")[["x", "y"]]
    choice = ct.choose_k(X, range(1, 41), seed=0)
    assert choice.recommended == choice.elbow == choice.best == k


@pytest.mark.parametrize("d", [1, 2, 3, 4, 10])
@pytest.mark.parametrize("draw", ["random", "standard_normal"])
def test_no_elbow_without_structure(draw, d):
    X = getattr(np.random.default_rng(d), draw)((600, d))
    choice = ct.choose_k(X, range(1, 19), seed=0)
    assert (choice.elbow, choice.recommended) == (None, 1)


def test_the_gap_by_its_definition():
    rng, X = np.random.default_rng(0), blobs(200, 2, 3, spread=8) @ [[1, 1], [0, 2]]
    choice = ct.choose_k(X, range(1, 6), seed=0)
    extents = np.ptp(X @ np.linalg.eigh(np.cov(X.T))[1], axis=0)
    references = [rng.random(X.shape) * extents for _ in range(30)]
    logs = np.log([[ct.kmeans(box, k, seed=0).cost for k in choice] for box in references])
    np.testing.assert_allclose(choice.gaps, logs.mean(axis=0) - np.log(choice.costs), atol=0.05)
    np.testing.assert_allclose(choice.gap_errors, logs.std(axis=0), rtol=0.25)


def test_noise_in_other_shapes_is_one_cluster():
    rng = np.random.default_rng(0)
    for X in (
        np.outer(np.linspace(0, 1, 300), [1, 1]),
        rng.lognormal(size=(400, 3)),
        np.ones((9, 2)),
    ):
        ks = [1] if X.std() == 0 else range(2, 9)
        assert ct.choose_k(X, ks, seed=0).recommended == 1
        assert ct.choose_k(X, ks, method=ct.agglomerative).recommended == 1


@pytest.mark.parametrize("method", [ct.kmeans, ct.mixture, ct.kmedoids, ct.agglomerative])
def test_plain_groups_are_recommended(method):
    corners = np.repeat([[0, 0], [0, 9], [9, 0], [9, 9]], 40, axis=0)
    X = corners + np.random.default_rng(0).normal(size=corners.shape)
    choice = ct.choose_k(X, range(1, 8), method=method, seed=0)
    assert choice.recommended == choice.best_gap == 4
    assert choice.separated[3:].tolist() == [True, False, False, False]
    assert "agree on k = 4" in repr(choice)
    assert "try higher" in repr(ct.choose_k(X, range(1, 5), method=method, seed=0))


def test_the_penguins_have_only_candidates():
    X = table("penguins.csv")[MEASUREMENTS]
    choice = ct.choose_k(X, scale="zscore", missing="drop", seed=0)
    assert (choice.elbow, choice.best) == (None, 2)
    assert choice.candidates[2] == pytest.approx(2.2, abs=0.05)
    assert "no clear elbow" in repr(choice)


def test_a_disagreement_is_shown():
    X = column(np.add.outer([0, 10, 100, 110], np.linspace(-2, 2, 9)).ravel())
    choice = ct.choose_k(X, seed=0)
    choice = type(choice)(**vars(choice) | {"elbow": 4})
    assert "disagree" in repr(choice)
    ax = choice.plot()
    assert [text.get_text() for text in ax.texts][:2] == [
        "cost: elbow at k = 4",
        "silhouette: peak at k = 2",
    ]
    assert ax.get_title() == "Recommended: k = 4"
    plt.close(ax.figure)


@pytest.mark.parametrize(
    ("costs", "expected"),
    [
        ([100, 40, 0, 0], 3),
        ([100, 40, 0], 3),
        ([0, 0, 0], None),
        ([100, 120, 130], None),
        ([100, 70, 55, 56, 42, 38], None),
        ([100, 40, 4, 4.5, 3.4, 3.2], 3),
        ([100, np.nan, 50, 40], None),
        ([100], None),
    ],
)
def test_costs_that_vanish_or_rise(costs, expected):
    assert find_elbow(np.arange(1, len(costs) + 1), np.array(costs, float), 1000) == expected


def test_uneven_steps_make_no_elbow():
    ks = np.array([1, 2, 3, 10, 100, 101])
    assert find_elbow(ks, 1 / ks, 10_000) is None


def test_bad_calls():
    X = column([0, 1, 5, 9])
    assert ct.choose_k(X, [1]).best is None
    with pytest.raises(KeyError, match="k=3 was not tried"):
        ct.choose_k(X, [1, 2])[3]
    for ks, options, message in [
        ([], {}, "empty"),
        (3, {}, "range"),
        ([0, 1], {}, "at least 1"),
        (range(1, 11), {}, "4 distinct rows"),
        ([2], {"method": ct.dbscan}, "must take k"),
        ([2], {"method": "kmeans"}, "must be a function"),
        ([2], {"method": ct.agglomerative(X), "linkage": "single"}, "already built"),
        ([2], {"method": ct.agglomerative(X[:3])}, "X has 4 rows"),
    ]:
        with pytest.raises((TypeError, ValueError), match=message):
            ct.choose_k(X, ks, **options)
    with pytest.raises(ValueError, match="change its unit"):
        ct.choose_k(X * 1e-200, [1, 2])
    with pytest.raises(TypeError, match="method=tree"):
        ct.choose_k(ct.agglomerative(X))


def test_same_bits_on_any_threads():
    X = blobs(1500, 4, 5)
    assert_same_on_any_threads(lambda threads: ct.choose_k(X, seed=0, threads=threads).silhouettes)
