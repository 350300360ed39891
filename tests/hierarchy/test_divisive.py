import numpy as np
import pytest
from scipy.spatial.distance import pdist, squareform
from support import (
    assert_interruptible,
    assert_same_on_any_threads,
    blobs,
    case_input,
    column,
    reference_cases,
)
from trees import AWKWARD, assert_as_in_r, assert_same_tree, awkward_rows

import coterie as ct


def plain_diana(condensed):
    """The cophenetic distances."""
    D = squareform(condensed)
    joined, waiting = np.zeros_like(D), [list(range(len(D)))]
    while waiting:
        rest = waiting.pop()
        if len(rest) < 2:
            continue
        diameter = D[np.ix_(rest, rest)].max()
        splinter = [rest.pop(D[np.ix_(rest, rest)].sum(axis=1).argmax())]
        while len(rest) > 1:
            to_rest, to_splinter = (D[np.ix_(rest, side)].sum(axis=1) for side in (rest, splinter))
            gains = to_rest * len(splinter) - to_splinter * (len(rest) - 1)
            if gains.max() <= 0:
                break
            splinter.append(rest.pop(gains.argmax()))
        joined[np.ix_(rest, splinter)] = joined[np.ix_(splinter, rest)] = diameter
        waiting += [rest, sorted(splinter)]
    return squareform(joined)


@reference_cases("diana")
def test_against_r(case):
    X, metric = case_input(case)
    assert_as_in_r(ct.divisive(X, metric=metric), case, X)


@pytest.mark.parametrize("kind", AWKWARD)
@pytest.mark.parametrize("metric", ["cityblock", "sqeuclidean"])
def test_against_the_definition(kind, metric, isa):
    for n, d in (2, 1), (3, 2), (210, 3), (60, 140):
        X = awkward_rows(kind, n, d)
        expected = plain_diana(pdist(X, metric))
        np.testing.assert_allclose(ct.divisive(X, metric=metric).cophenetic(), expected, rtol=1e-12)


def test_outliers_leave_nothing_behind_in_the_sums():
    X = np.exp(8 * np.random.default_rng(0).standard_normal((250, 12)))
    X[0] = 1e40
    np.testing.assert_allclose(ct.divisive(X).cophenetic(), plain_diana(pdist(X)), rtol=1e-12)


def test_all_ties():
    tree = ct.divisive(np.ones(1500 * 1499 // 2), metric="precomputed")
    assert (ct.Tree(tree.linkage).heights == 1).all()
    assert [tree.cut(k=k).n_clusters for k in (2, 3, 1500)] == [2, 3, 1500]


def test_distances():
    D = squareform(pdist(column([0, 1, 4, 9])))
    assert ct.divisive(D, metric="precomputed").heights.tolist() == [1, 4, 9]
    with pytest.raises(ValueError, match="precomputed"):
        ct.divisive(D)


def test_a_function_is_called_about_once_a_pair():
    calls = []
    ct.divisive(blobs(40, 2, 3), metric=lambda x, y: calls.append(1) or np.abs(x - y).sum())
    assert 40 * 39 / 2 <= len(calls) <= 40 * 40


def test_cutting_the_spanning_tree_is_single_linkage():
    X = blobs(100, 3, 4)
    assert_same_tree(ct.divisive(X, method="mst"), ct.agglomerative(X, "single"))
    with pytest.raises(ValueError, match="method must be one of 'diana', 'mst'"):
        ct.divisive(X, method="ward")


def test_one_row():
    assert ct.divisive([[1, 2]]).n_leaves == 1


def test_same_bits_on_any_threads():
    X = blobs(2500, 12, 3)
    assert_same_on_any_threads(lambda threads: ct.divisive(X, threads=threads).linkage)


def test_ctrl_c():
    X = blobs(60_000, 16, 3)
    assert_interruptible(lambda progress: ct.divisive(X, progress=progress))
