"""Every function on generated input: the answer of the definition, or a deliberate refusal."""

import contextlib
import pickle
from dataclasses import dataclass
from typing import Any

import numpy as np
import pytest
from awkward import EXTREME, FORMS, ORDINARY, distances, draw, may_refuse, pick
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import squareform
from trees import GEOMETRIC, LINKAGES, assert_each_merge_is_a_minimum

import coterie as ct

ANGULAR = ("cosine", "correlation")
CENTERED = ("euclidean", "manhattan", "cosine")
SPARSE = (*CENTERED, "sqeuclidean", "chebyshev", "hamming", "jaccard")
METRICS = (*SPARSE, "correlation", "gower")


@dataclass
class Case:
    rng: np.random.Generator
    array: np.ndarray
    form: str
    metric: str

    def __post_init__(self):
        self.X: Any = FORMS[self.form](self.array)
        self.n, self.D = len(self.array), distances(self.array, self.metric)
        self.rtol = 2e-5 if self.array.dtype == np.float32 else 1e-9
        # Directions and ranges are rounded before they are subtracted.
        is_relative = self.metric not in (*ANGULAR, "gower")
        least = np.finfo(np.float32 if self.array.dtype == np.float32 else float).smallest_subnormal
        self.atol = 40 * float(least) if is_relative else self.rtol / 10

    def k(self):
        """No more than the rows that are clearly apart."""
        kept = self.array.any(axis=1) if self.metric == "cosine" else np.ones(self.n, bool)
        repeats = np.tril(10 * self.atol >= self.D, -1).any(axis=1)
        return int(self.rng.integers(1, max(1, min(12, (kept & ~repeats).sum())) + 1))

    def assert_close(self, found, expected, terms=1):
        assert np.isfinite(found).all()
        np.testing.assert_allclose(found, expected, self.rtol, terms * self.atol)

    def assert_whole(self, result, k):
        assert result.n_clusters == k
        assert result.sizes.all()
        self.assert_predicts(result)

    def assert_predicts(self, result):
        np.testing.assert_array_equal(result.predict(self.X), result.labels)
        row = self.rng.integers(self.n)
        assert result.predict(FORMS[self.form](self.array[[row]])) == result.labels[row]
        assert len(result.profile(self.X)["size"]) > result.n_clusters
        assert repr(pickle.loads(pickle.dumps(result))) == repr(result)


def check_distances(case):
    square = ct.cdist(case.X, case.X, metric=case.metric)
    case.assert_close(square, case.D)
    np.testing.assert_array_equal(squareform(ct.pdist(case.X, metric=case.metric)), square)


def check_standardize(case):
    if case.form in ("csr", "coo") or np.isnan(case.array).any():
        return
    scaled = ct.standardize(case.X, pick(case.rng, ["zscore", "range", "robust"]))
    assert np.isfinite(scaled).all() if case.form == "list" else type(scaled) is type(case.X)
    scaled = np.asarray(ct.standardize(case.X, "range"))
    X = case.array.astype(float) / 2
    spans = np.ptp(X, axis=0)
    if not (0 < spans.max() < 1e-300):
        expected = (X - X.min(axis=0)) / np.where(spans > 0, spans, 1)
        np.testing.assert_allclose(scaled, expected, atol=case.rtol)


def check_centers(case, result, k, is_nearest=True):
    case.assert_whole(result, k)
    table = distances(case.array, case.metric, result.centers)
    own = table[np.arange(case.n), result.labels]
    kept = result.labels >= 0
    case.assert_close(result.distances[kept], own[kept])
    if is_nearest:
        case.assert_close(own[kept], table.min(axis=1)[kept])
    case.assert_close(result.cost, (own[kept] ** (1 + (case.metric == "euclidean"))).sum(), case.n)
    assert np.isfinite(result.transform(case.X)).all()


def check_kmeans(case):
    if case.metric == "cosine" and not case.array.any():
        return
    rng, k = case.rng, case.k()
    result = ct.kmeans(
        case.X,
        k,
        metric=case.metric,
        init=pick(rng, ["k-means++", "random", "hierarchical", "bisecting"]),
        update=pick(rng, ["batch", "batch", "incremental"]),
        empty=pick(rng, ["farthest", "split"]),
        trim=pick(rng, [0, 0, 0.1, 0.8]),
        max_iter=pick(rng, [1, 300]),
        seed=rng,
    )
    check_centers(case, result, k)
    check_centers(case, result.refine(case.X, seed=rng), k)
    if k > 1:
        fewer = pick(rng, [result.merge, result.disperse])(case.X)
        check_centers(case, fewer, k - 1)
        check_centers(case, fewer.add_center(case.X), k)
        if not result.trim:
            check_centers(case, fewer.split(case.X, seed=rng), k)
    if case.metric != "manhattan":
        case.assert_predicts(result.update(case.X))


def check_bisecting_kmeans(case):
    if case.metric == "cosine" and not case.array.any():
        return
    k, refine = case.k(), pick(case.rng, [True, False])
    split = pick(case.rng, ["sse", "size"])
    result = ct.bisecting_kmeans(case.X, k, metric=case.metric, split=split, refine=refine, seed=0)
    check_centers(case, result, k, refine)
    assert result.tree.n_leaves == k


def check_fuzzy_cmeans(case):
    k, m = case.k(), pick(case.rng, [1.001, 1.5, 2, 10])
    result = ct.fuzzy_cmeans(case.X, k, m=m, max_iter=20, seed=0)
    case.assert_predicts(result)
    np.testing.assert_allclose(result.memberships.sum(axis=1), 1)
    table = distances(case.array, "euclidean", result.centers)
    case.assert_close(table[np.arange(case.n), result.labels], table.min(axis=1))
    case.assert_close(result.cost, (result.memberships**m * table**2).sum(), case.n)


def check_kmedoids(case):
    k, method = case.k(), pick(case.rng, ["fasterpam", "pam", "clara"])
    size = k + 5 if method == "clara" else None
    result = ct.kmedoids(case.X, k, metric=case.metric, method=method, sample_size=size, seed=0)
    case.assert_whole(result, k)
    table = case.D[:, result.medoids]
    case.assert_close(table[np.arange(case.n), result.labels], table.min(axis=1))
    case.assert_close(result.cost, table.min(axis=1).sum(), case.n)


def check_kprototypes(case):
    if case.form in ("csr", "coo"):
        return
    k, scale = case.k(), pick(case.rng, [None, "zscore", "robust"])
    result = ct.kprototypes(case.X, k, kinds="numeric", scale=scale, n_init=1, seed=0)
    case.assert_whole(result, k)
    if scale is None:
        table = distances(case.array, "sqeuclidean", result.prototypes)
        case.assert_close(result.cost, table.min(axis=1).sum(), case.n)


def check_agglomerative(case):
    allowed = [name for name in LINKAGES if name not in GEOMETRIC or case.metric == "euclidean"]
    linkage = pick(case.rng, allowed)
    tree = ct.agglomerative(case.X, linkage, metric=case.metric)
    check_tree(case, tree)
    if case.n > 1 and (unit := case.D.max()) > 1e8 * case.atol:
        in_units = ct.Tree(tree.linkage / [1, 1, unit, 1])
        condensed = squareform(case.D / unit, checks=False)
        assert_each_merge_is_a_minimum(in_units, condensed, linkage, 10 * case.rtol)


def check_divisive(case):
    tree = ct.divisive(case.X, metric=case.metric)
    check_tree(case, tree)
    case.assert_close(tree.heights.max(initial=0), case.D.max())


def check_tree(case, tree):
    assert np.isfinite(tree.heights).all()
    k = case.rng.integers(1, case.n + 1)
    assert tree.cut(k=k).n_clusters == k
    assert sorted(tree.order) == list(range(case.n))
    assert not abs(tree.cophenetic_correlation(case.X)) > 1
    assert tree.to_newick().count(",") == case.n - 1
    assert repr(tree).startswith("Tree")


def check_dbscan(case):
    least = int(case.rng.integers(1, min(case.n, 6) + 1))
    graph = ct.k_distance(case.X, least, metric=case.metric)
    case.assert_close(graph.distances, np.sort(case.D)[:, least - 1])
    D = ct.cdist(case.X, metric=case.metric).astype(float)  # so that pairs lie exactly on eps
    result = ct.dbscan(case.X, case.rng.choice(D.ravel()) or None, least, metric=case.metric)
    near = result.eps >= D
    core = near.sum(axis=1) >= least
    np.testing.assert_array_equal(result.is_core, core)
    np.testing.assert_array_equal(result.is_noise, ~near[:, core].any(axis=1))
    np.testing.assert_array_equal(result.labels[core], connected_components(near[core][:, core])[1])
    case.assert_predicts(result)


def check_indices(case):
    if case.n < 3:
        return
    k = case.rng.integers(2, case.n)
    labels = case.rng.permutation(np.arange(case.n) % k)
    sizes, members = np.bincount(labels), np.eye(k)[labels]
    with np.errstate(all="ignore"):
        sums = case.D @ members
        within = (sums * members).sum(axis=1) / (sizes[labels] - 1)
        other = np.where(members, np.inf, sums / sizes).min(axis=1)
        larger = np.maximum(within, other)
        is_clear, widths = larger > 1e4 * case.atol, (other - within) / larger
    found = ct.silhouette(case.X, labels, metric=case.metric).widths
    assert (np.abs(found) <= 1).all()
    np.testing.assert_allclose(found[is_clear], widths[is_clear], atol=1e-3)
    result = ct.evaluate(case.X, labels, metric=case.metric)
    case.assert_close(result.graph_separation, members.T @ sums, case.n**2)
    assert np.isfinite([result.tss, *result.prototype_cohesion]).all()
    assert result.davies_bouldin >= 0
    assert repr(result).startswith("Evaluation")


def check_hopkins(case):
    if case.D.any():
        assert 0 <= ct.hopkins(case.X, sample_size=20, seed=0) <= 1


def check_choose_k(case):
    method, ks = pick(case.rng, [ct.kmeans, ct.kmedoids, ct.divisive]), range(1, case.k() + 1)
    choice = ct.choose_k(case.X, ks, method=method, metric="euclidean", seed=0)
    assert np.isfinite([*choice.costs, *choice.silhouettes[1:]]).all()
    assert repr(choice).startswith("Choice")


def check_cluster(case):
    if case.metric == "cosine" and not case.array.any():
        return
    k = case.k() if case.n < 10 or case.rng.random() < 0.5 else None
    metric = case.metric if case.form in ("csr", "coo") or case.metric != "euclidean" else None
    result = ct.cluster(case.X, k, metric=metric, scale=None, seed=0)
    assert result.reason
    assert k is None or result.n_clusters == k
    assert repr(pickle.loads(pickle.dumps(result))) == repr(result)


CHECKS = {
    check_cluster: ["euclidean", "euclidean", "cosine", "gower"],
    check_distances: METRICS,
    check_standardize: ["euclidean"],
    check_kmeans: CENTERED,
    check_bisecting_kmeans: CENTERED,
    check_fuzzy_cmeans: ["euclidean"],
    check_kmedoids: METRICS,
    check_kprototypes: ["euclidean"],
    check_agglomerative: (*METRICS, *["euclidean"] * 6),
    check_divisive: METRICS,
    check_dbscan: METRICS,
    check_indices: METRICS,
    check_hopkins: ["euclidean"],
    check_choose_k: ["euclidean"],
}


def run(check, seed):
    rng = np.random.default_rng([seed, *check.__name__.encode()])
    array, kind = draw(rng, ORDINARY if seed % 2 else EXTREME)
    metric = pick(rng, CHECKS[check])
    form = pick(rng, [f for f in FORMS if metric in SPARSE or f not in ("csr", "coo")])
    if metric == "gower" and (kind == "missing" or array.dtype == bool):
        metric = "manhattan"
    if check is check_kprototypes and kind == "missing":
        return
    try:
        with may_refuse() if kind in EXTREME else contextlib.nullcontext():
            check(Case(rng, array, form, metric))
    except Exception as error:
        error.add_note(f"seed {seed}: {kind}, {array.dtype} {array.shape}, {form}, {metric}")
        raise


@pytest.mark.parametrize("check", CHECKS)
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_generated_input(check):
    for seed in range(40):
        run(check, seed)
