import numpy as np
import plain_kmeans as plain
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from support import (
    assert_interruptible,
    assert_same_on_any_threads,
    blobs,
    case_input,
    column,
    reference_cases,
)

import coterie as ct


@pytest.mark.parametrize("form", [np.float64, np.float32, sparse.csr_array])
@pytest.mark.parametrize("m", [1.1, 2, 2.7])
@pytest.mark.parametrize(("n", "d", "k"), [(37, 1, 2), (1500, 7, 5), (300, 290, 3)])
def test_follows_the_plain_version(isa, form, m, n, d, k):
    X = blobs(n, d, k).astype(np.float32).astype(float)
    start = np.unique(X, axis=0)[:: n // k][:k]
    result = ct.fuzzy_cmeans(form(X), k, m=m, init=start, max_iter=2, tol=0)
    centers, memberships = plain.fuzzy(X, start, m, 2)
    assert_allclose(result.centers, centers, atol=1e-10)
    assert_allclose(result.memberships, memberships, atol=1e-10)
    assert result.cost == pytest.approx((memberships**m * plain.costs(X, centers)).sum(), rel=1e-10)
    assert_array_equal(result.predict(X), result.labels)
    assert_array_equal(result.predict_memberships(X[5:]), result.memberships[5:])


@reference_cases("cmeans")
def test_agrees_with_r(case):
    X, _ = case_input(case)
    result = ct.fuzzy_cmeans(X, len(case["centers"]), m=case["m"], init=case["init_centers"], tol=0)
    assert_allclose(result.centers, case["centers"], rtol=1e-6, atol=1e-6)
    assert_allclose(result.memberships, case["membership"], atol=2e-6)
    assert result.labels.tolist() == case["labels"]
    assert result.cost == pytest.approx(case["objective"], rel=1e-11)


@pytest.mark.parametrize("offset", [0, 1.7e9])
def test_fuzzifier_near_1(offset):
    result = ct.fuzzy_cmeans(offset + column([0, 1, 2, 10, 11, 12]), 2, m=1.001, seed=0)
    assert sorted(result.centers[:, 0] - offset) == [1, 11]
    assert set(result.memberships.ravel()) == {0, 1}


@pytest.mark.parametrize("m", [1, 0.5, np.nan, 1000])
def test_bad_fuzzifier(m):
    with pytest.raises(ValueError, match="m must be"):
        ct.fuzzy_cmeans(column([0, 1]), 2, m=m)


def test_rows_on_the_centers():
    result = ct.fuzzy_cmeans(column([0, 0, 5]), 2, init=column([0, 5]))
    assert (result.memberships.tolist(), result.cost) == ([[1, 0], [1, 0], [0, 1]], 0)


def test_a_random_start_parts_fuzzy_centers_on_equal_rows():
    for seed in range(10):
        result = ct.fuzzy_cmeans(column([0] * 20 + [5] * 20), 2, init="random", seed=seed)
        assert sorted(result.centers[:, 0]) == [0, 5]


def test_cost_never_rises():
    X = blobs(300, 2, 4)
    costs = [ct.fuzzy_cmeans(X, 4, max_iter=i, seed=0).cost for i in range(1, 9)]
    assert costs == sorted(costs, reverse=True)
    assert costs[-1] < costs[0]


def test_weights_are_repeats_and_rows_can_be_dropped():
    X, repeats = blobs(90, 2, 3), np.arange(90) % 3
    expected = ct.fuzzy_cmeans(X.repeat(repeats, axis=0), 3, init=X[:3])
    holed = np.vstack([X, [[np.nan, 0]]])
    result = ct.fuzzy_cmeans(holed, 3, init=X[:3], sample_weight=[*repeats, 1], missing="drop")
    assert_allclose(result.centers, expected.centers)
    assert result.labels[-1] == -1
    assert_array_equal(result.overlapping(0.2)[:-1], result.memberships[:-1] >= 0.2)
    assert not result.overlapping(0.2)[-1].any()


def test_warns_when_centers_coincide():
    with pytest.warns(UserWarning, match="coincide.*smaller m"):
        ct.fuzzy_cmeans(blobs(500, 60, 1), 3, m=2, seed=0)


def test_default_fuzzifier_keeps_the_centers_apart():
    X = blobs(600, 100, 4, spread=0.5)
    result = ct.fuzzy_cmeans(X, 4, seed=0)
    assert result.m < 2
    assert ct.compare(result, ct.kmeans(X, 4, seed=0)).adjusted_rand > 0.95
    assert ct.fuzzy_cmeans(blobs(600, 2, 4, spread=9), 4, seed=0).m == 2


def test_same_on_any_threads():
    X = blobs(9000, 5, 4)
    assert_same_on_any_threads(lambda t: ct.fuzzy_cmeans(X, 4, seed=0, threads=t).memberships)


def test_interruptible():
    X = blobs(30_000, 40, 300)
    assert_interruptible(lambda progress: ct.fuzzy_cmeans(X, 300, init=X[:300], progress=progress))
