import sys

import numpy as np
import pytest
from scipy.cluster import hierarchy
from scipy.sparse import csr_array
from scipy.spatial.distance import pdist, squareform
from support import (
    assert_interruptible,
    assert_same_on_any_threads,
    blobs,
    case_input,
    needs_shared,
    reference_cases,
    table,
)
from trees import (
    AWKWARD,
    COEFFICIENTS,
    GEOMETRIC,
    LINKAGES,
    assert_as_in_r,
    assert_each_merge_is_a_minimum,
    assert_same_tree,
    awkward_rows,
    by_heap,
)

import coterie as ct

every_linkage = pytest.mark.parametrize("linkage", LINKAGES)
FLEXIBLE = ct.LanceWilliams(0.625, 0.625, -0.25, 0)


@pytest.fixture(autouse=True)
def centers_from_100_rows(monkeypatch):
    """So that inputs small enough to check reach the linkages on centres."""
    module = sys.modules[ct.agglomerative.__module__]
    monkeypatch.setattr(module, "_matrix_is_faster", lambda n, *_: n < 100)


def check_case(case):
    X, metric = case_input(case)
    linkage = {"mcquitty": "weighted", "ward.D2": "ward"}.get(case["method"], case["method"])
    if linkage == "flexible":
        linkage = ct.LanceWilliams(**case["lance_williams"])
    assert_as_in_r(ct.agglomerative(X, linkage, metric=metric), case, X)
    D = ct.pdist(X, metric=metric)
    assert_as_in_r(ct.agglomerative(D, linkage, metric="precomputed"), case, D)


@reference_cases("hclust")
def test_hclust(case):
    check_case(case)


@reference_cases("agnes")
def test_agnes(case):
    check_case(case)


@every_linkage
@pytest.mark.parametrize("d", [1, 3, 7, 40])
def test_every_path_agrees_with_scipy(linkage, d, isa):
    X = blobs(700, d, 6)
    D = pdist(X)
    expected = hierarchy.linkage(D, linkage)
    assert_same_tree(by_heap(X, linkage), expected, rtol=1e-9)
    assert_same_tree(ct.agglomerative(X, linkage), by_heap(X, linkage), rtol=1e-9)
    assert_same_tree(ct.agglomerative(D, linkage, metric="precomputed"), expected, rtol=1e-9)


@every_linkage
def test_a_heap_merge_of_several_tasks(linkage):
    X = blobs(2200, 10, 1)
    assert_same_tree(by_heap(X, linkage), hierarchy.linkage(X, linkage), rtol=1e-9)


@every_linkage
@pytest.mark.parametrize("kind", AWKWARD)
def test_each_merge_is_a_minimum(linkage, kind):
    for n, d in (2, 1), (3, 2), (17, 1), (160, 2), (200, 6):
        X = awkward_rows(kind, n, d)
        D = pdist(X)
        assert_each_merge_is_a_minimum(ct.agglomerative(X, linkage), D, linkage)
        assert_each_merge_is_a_minimum(by_heap(X, linkage), D, linkage)
        tree = ct.agglomerative(D, linkage, metric="precomputed")
        assert_each_merge_is_a_minimum(tree, D, linkage)


@every_linkage
@pytest.mark.parametrize("jitter", [0, 0.5])
def test_rows_past_their_budget_of_repairs(linkage, jitter):
    """Every row's nearest is the last that is left, so each merge spoils all the bounds."""
    n = 300
    i, j = np.triu_indices(n, 1)
    D = 10.0 * (n - j) + (j - i) / n + jitter * np.random.default_rng(0).random(len(i))
    assert_each_merge_is_a_minimum(by_heap(D, linkage, "precomputed"), D, linkage)


@pytest.mark.parametrize("linkage", ["single", "complete", "average", "weighted"])
@pytest.mark.parametrize(
    "metric", ["sqeuclidean", "cityblock", "chebyshev", "cosine", "correlation", "hamming"]
)
def test_metrics(linkage, metric):
    X = blobs(150, 4, 3).round(0 if metric == "hamming" else 9)
    tree = ct.agglomerative(X, linkage, metric=metric)
    assert_each_merge_is_a_minimum(tree, pdist(X, metric), linkage)


@every_linkage
@pytest.mark.parametrize("d", [2, 9])
def test_float32(linkage, d, isa):
    X = blobs(250, d, 4, dtype=np.float32) + np.float32(1000)
    assert_each_merge_is_a_minimum(ct.agglomerative(X, linkage), pdist(X), linkage, rtol=2e-6)


@pytest.mark.parametrize("linkage", GEOMETRIC)
def test_near_ties_that_float32_cannot_see(linkage, isa):
    X = awkward_rows("lattice", 700, 5) + 1e-8 * awkward_rows("noise", 700, 5)
    assert_same_tree(ct.agglomerative(X, linkage), by_heap(X, linkage))


@every_linkage
@pytest.mark.parametrize("d", [2, 9])
def test_offsets_cost_no_accuracy(linkage, d):
    X = (blobs(700, d, 4) * 2**20).round()
    assert_same_tree(ct.agglomerative(X + 2**52, linkage), by_heap(X, linkage))
    X[::2] += 2**50
    np.testing.assert_allclose(
        ct.agglomerative(X, linkage).heights, by_heap(X, linkage).heights, rtol=1e-10
    )


@every_linkage
@pytest.mark.parametrize("d", [2, 9])
@pytest.mark.parametrize(
    ("dtype", "unit"), [("f8", 2.0**700), ("f8", 2.0**-700), ("f4", 2.0**100), ("f4", 2.0**-100)]
)
def test_extreme_units(linkage, d, dtype, unit):
    X = blobs(700, d, 4, dtype=dtype)
    heights = ct.agglomerative(X * X.dtype.type(unit), linkage).heights
    rtol = 1e-10 if dtype == "f8" else 1e-5
    np.testing.assert_allclose(heights / unit, by_heap(X, linkage).heights, rtol=rtol)


@every_linkage
def test_both_extremes_at_once(linkage):
    X = np.vstack([[[0, 0], [3e-200, 4e-200], [3e200, 4e200]], blobs(700, 2, 3)])
    heights = ct.agglomerative(X, linkage).heights
    assert heights[0] == pytest.approx(5e-200, abs=0)
    assert heights[-1] == pytest.approx(
        5e200 * ((2 * 702 / 703) ** 0.5 if linkage == "ward" else 1)
    )
    np.testing.assert_allclose(heights, by_heap(X, linkage).heights, rtol=1e-10)


def test_heights_that_overflow_are_refused():
    with pytest.raises(ValueError, match="overflow"):
        ct.agglomerative(blobs(50, 2, 1), ct.LanceWilliams(1e200, 1e200, 0, 0))


@every_linkage
def test_functions_of_the_sizes(linkage):
    def coefficient(position):
        return lambda *sizes: COEFFICIENTS[linkage](*sizes)[position]

    X, squared = blobs(120, 3, 3), linkage in GEOMETRIC
    custom = ct.LanceWilliams(*map(coefficient, range(4)))
    links = np.array(ct.agglomerative(X, custom, metric="sqeuclidean" if squared else None))
    links[:, 2] **= 0.5 if squared else 1
    assert_same_tree(links, hierarchy.linkage(X, linkage))


@pytest.mark.parametrize("numbers", [(0.9, 0.2, 0.1, 0.3), (0.3, 0.3, 0, 0), (0, 1, 0, 0)])
def test_any_constant_coefficients(numbers):
    X = blobs(150, 3, 3)
    tree = ct.agglomerative(X, ct.LanceWilliams(*numbers))
    assert_each_merge_is_a_minimum(tree, pdist(X), lambda *sizes: numbers)


@pytest.mark.parametrize("linkage", GEOMETRIC)
@pytest.mark.parametrize("n", [300, 400])
def test_both_sides_of_the_choice_of_a_matrix(linkage, n, monkeypatch):
    monkeypatch.undo()
    X = blobs(n, 3, 4)
    assert_same_tree(ct.agglomerative(X, linkage), hierarchy.linkage(X, linkage))


def test_bad_coefficients():
    X = blobs(20, 2, 2)
    with pytest.raises(ValueError, match="beta must be finite"):
        ct.LanceWilliams(0.5, 0.5, np.nan, 0)
    with pytest.raises(TypeError, match="gamma must be a number"):
        ct.LanceWilliams(0.5, 0.5, 0, "0")
    for wrong in (lambda a, b, q: q[1:], lambda a, b, q: q * np.inf, lambda a, b, q: None):
        with pytest.raises(ValueError, match="alpha_b must return a finite number"):
            ct.agglomerative(X, ct.LanceWilliams(0.5, wrong, 0, 0))
    with pytest.raises(ZeroDivisionError):
        ct.agglomerative(X, ct.LanceWilliams(lambda a, b, q: 1 / 0, 0.5, 0, 0))
    with pytest.raises(ValueError, match="negative height"):
        ct.agglomerative(X, ct.LanceWilliams(0.5, 0.5, -50, 0))


@every_linkage
def test_the_matrix_is_left_alone(linkage):
    D = pdist(blobs(60, 2, 3))
    for form in D.copy(), squareform(D):
        before = form.copy()
        tree = ct.agglomerative(form, linkage, metric="precomputed")
        np.testing.assert_array_equal(form, before)
        assert_same_tree(tree, hierarchy.linkage(D, linkage))


@every_linkage
def test_one_row(linkage):
    tree = ct.agglomerative([[1, 2]], linkage)
    assert tree.linkage.shape == (0, 4)
    assert tree.cut(k=1).labels.tolist() == [0]


def test_bad_options():
    X = blobs(9, 2, 2)
    with pytest.raises(ValueError, match="linkage must be one of 'single'"):
        ct.agglomerative(X, "mcquitty")
    for linkage in GEOMETRIC:
        with pytest.raises(ValueError, match="needs Euclidean distances"):
            ct.agglomerative(X, linkage, metric="manhattan")


def test_a_matrix_that_cannot_fit_is_refused():
    with pytest.raises(MemoryError, match=r'GB.*"single".*"ward", "centroid" and "median"'):
        ct.agglomerative(np.zeros((3_000_000, 1)), "average")


@needs_shared
def test_countries_need_scaling():
    countries = table("eurostat_2018.csv").drop(columns="geo")
    with pytest.warns(UserWarning, match="population"):
        ct.agglomerative(countries, names="country")
    ax = ct.agglomerative(countries, scale="zscore", names="country").plot()
    assert {label.get_text() for label in ax.get_xticklabels()} == set(countries.country)


@pytest.mark.parametrize("linkage", [*LINKAGES, FLEXIBLE])
@pytest.mark.parametrize("kind", ["noise", "lattice"])
def test_same_bits_on_any_threads(linkage, kind):
    D = pdist(awkward_rows(kind, 1700, 3))
    assert_same_on_any_threads(
        lambda threads: ct.agglomerative(D, linkage, metric="precomputed", threads=threads).linkage
    )


@pytest.mark.parametrize("linkage", ["single", *GEOMETRIC])
@pytest.mark.parametrize(("kind", "d"), [("noise", 3), ("lattice", 3), ("lattice", 12)])
def test_rows_give_the_same_bits_on_any_threads(linkage, kind, d):
    X = awkward_rows(kind, 6000 if d == 3 else 3000, d)
    assert_same_on_any_threads(
        lambda threads: ct.agglomerative(X, linkage, threads=threads).linkage
    )


@pytest.mark.parametrize("metric", ["euclidean", "sqeuclidean", "manhattan", "chebyshev", "cosine"])
@pytest.mark.parametrize("kind", AWKWARD)
def test_spanning_trees_have_the_bits_of_the_heap(metric, kind, isa):
    """Single linkage has one answer, however ties are broken."""
    X = awkward_rows(kind, 1003, 3)
    tree = ct.agglomerative(X, "single", metric=metric)
    np.testing.assert_array_equal(tree.cophenetic(), by_heap(X, "single", metric).cophenetic())


@pytest.mark.parametrize("share", [0.1, 0.5, 0.9])
def test_a_shell_around_a_core(share):
    X = awkward_rows("noise", 2000, 3)
    X /= np.linalg.norm(X, axis=1, keepdims=True)
    X[: int(share * len(X))] *= 1e-6
    assert_same_tree(ct.agglomerative(X, "single"), hierarchy.single(X))


def test_a_search_that_pauses():
    """From the ring's centre every box is nearer than any row: more than one call can visit."""
    angles = np.linspace(0, 2 * np.pi, 40_000, endpoint=False)
    X = np.zeros((40_001, 32))
    X[1:, :2] = np.column_stack([np.cos(angles), np.sin(angles)])
    X[1:] *= 1 + 1e-9 * np.random.default_rng(0).random((40_000, 1))
    assert ct.agglomerative(X, "single").heights[-1] == ct.cdist(X[:1], X[1:]).min()


def hard_on_blocks(kind, n):
    i, j = np.triu_indices(n, 1)
    rng = np.random.default_rng(0)
    if kind == "hubs":  # each row is nearer to all before it than they are to each other
        return 10.0 * (n - j) + (j - i) / n
    if kind == "two sides":  # and the later rows are far apart too, so that a block overflows
        return np.where((i < 500) == (j < 500), 2, 1) + rng.random(len(i)) / 9
    if kind == "ties":
        return np.minimum(rng.integers(2500, size=len(i)), 9.0)
    return pdist(awkward_rows(kind, n, 40))


@pytest.mark.parametrize("kind", ["hubs", "two sides", "ties", *AWKWARD])
def test_a_tree_grown_by_blocks(kind, isa):
    D = hard_on_blocks(kind, 900)
    tree = ct.agglomerative(D, "single", metric="precomputed")
    np.testing.assert_array_equal(tree.cophenetic(), hierarchy.cophenet(hierarchy.single(D)))
    square, members = squareform(D), [[row] for row in range(900)]
    for left, right, height, _ in tree.linkage:  # among ties too, each merge is at a true distance
        assert square[np.ix_(members[int(left)], members[int(right)])].min() == height
        members.append(members[int(left)] + members[int(right)])


@pytest.mark.parametrize(
    ("linkage", "kind"),
    [
        ("ward", "noise"),
        ("ward", "chain"),
        ("single", "lattice"),
        ("centroid", "duplicates"),
        ("median", "constant"),
    ],
)
def test_more_rows_than_a_matrix_could_hold(linkage, kind):
    X = awkward_rows(kind, 70_000, 2)
    tree = ct.Tree(ct.agglomerative(X, linkage).linkage)
    assert np.count_nonzero(tree.heights) == len(np.unique(X @ [1, 1j])) - 1
    if linkage == "ward":
        assert (tree.heights**2).sum() / 2 == pytest.approx(X.var(axis=0).sum() * len(X), rel=1e-9)


@every_linkage
@pytest.mark.parametrize("d", [8, 300])
def test_sparse_rows(linkage, d):
    X = blobs(250, d, 3) * (np.random.default_rng(1).random((250, d)) < 0.4)
    assert_each_merge_is_a_minimum(ct.agglomerative(csr_array(X), linkage), pdist(X), linkage)


@pytest.mark.parametrize("linkage", ["single", "complete"])
def test_a_function_as_the_metric(linkage):
    X = blobs(60, 3, 3)
    tree = ct.agglomerative(X, linkage, metric=lambda x, y: np.abs(x - y).sum())
    assert_same_tree(tree, hierarchy.linkage(X, linkage, "cityblock"))
    assert tree.cophenetic_correlation(X) == pytest.approx(
        hierarchy.cophenet(tree.linkage, pdist(X, "cityblock"))[0]
    )


@pytest.mark.parametrize("linkage", ["single", "complete", "average"])
@pytest.mark.parametrize("form", [np.asarray, csr_array])
def test_sets(linkage, form):
    X = np.random.default_rng(0).random((150, 9)) < 0.3
    tree = ct.agglomerative(form(X), linkage, metric="jaccard")
    assert_each_merge_is_a_minimum(tree, pdist(X, "jaccard"), linkage, rtol=1e-6)


def test_places_on_the_globe():
    X = np.random.default_rng(0).uniform([-90, -180], [90, 180], (900, 2)).round()
    tree = ct.agglomerative(X, "single", metric=ct.Haversine())
    expected = by_heap(X, "single", ct.Haversine())
    np.testing.assert_allclose(tree.cophenetic(), expected.cophenetic(), rtol=1e-12)


@pytest.mark.parametrize(
    ("linkage", "n", "d"),
    [
        ("single", 30_000, 64),
        ("single", 200_000, 8),
        ("complete", 6000, 2000),
        ("ward", 30_000, 64),
        ("centroid", 300_000, 3),
    ],
)
def test_ctrl_c(linkage, n, d):
    X = blobs(n, d, 1, dtype=np.float32)
    assert_interruptible(lambda progress: ct.agglomerative(X, linkage, progress=progress))
