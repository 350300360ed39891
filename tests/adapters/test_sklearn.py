"""The adapters obey scikit-learn's contract, and give its answers."""

import inspect
import pickle

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from joblib import Parallel, delayed
from scipy import sparse
from scipy.spatial.distance import cdist, cityblock
from sklearn import cluster, mixture, neighbors
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import pairwise_distances
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.neighbors import kneighbors_graph
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator
from support import blobs, column, same_partition, table

import coterie as ct
from coterie import sklearn as ours

X = blobs(150, 3, 3, spread=8, seed=3)
WEIGHTS = np.random.default_rng(0).integers(1, 4, len(X))
THEIRS = {
    name: getattr(module, name)
    for module in (cluster, mixture, neighbors)
    for name in ours.__all__
    if hasattr(module, name)
}
CENTERED = ["KMeans", "BisectingKMeans", "KMedoids", "KPrototypes", "FuzzyCMeans"]


def make(name):
    model = getattr(ours, name)()
    options = {"n_clusters": 3, "random_state": 0} | ({"eps": 1.0} if name == "DBSCAN" else {})
    return model.set_params(**{key: options[key] for key in options.keys() & model.get_params()})


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", ours.__all__)
def test_check_estimator(name):
    outcomes = check_estimator(getattr(ours, name)(), on_fail=None, on_skip=None)
    failures = {o["check_name"]: o["exception"] for o in outcomes if o["status"] == "failed"}
    if name in [
        *CENTERED,
        "MiniBatchKMeans",
    ]:  # a drawn start differs between weighted and repeated rows
        failures = {k: v for k, v in failures.items() if "sample_weight_equivalence" not in k}
    assert len(outcomes) > 30
    assert not failures


@pytest.mark.filterwarnings("ignore:The default value of `copy`")
@pytest.mark.parametrize("name", THEIRS)
def test_parameters_defaults_and_attributes_are_scikit_learns(name):
    mine, theirs = getattr(ours, name), THEIRS[name]
    expected = [(p.name, p.kind, p.default) for p in inspect.signature(theirs).parameters.values()]
    found = [(p.name, p.kind, p.default) for p in inspect.signature(mine).parameters.values()]
    if name == "HDBSCAN":  # the default of `copy` depends on the version
        expected[-1] = (*expected[-1][:2], True)
    assert found[: len(expected)] == expected
    frame = pd.DataFrame(X.astype("f") / 4, columns=list("abc"))
    if name == "GaussianMixture":  # older versions give float64 whatever the input
        frame = frame.astype(float)
    fitted = mine().fit(frame)
    for attribute, value in vars(theirs().fit(frame)).items():
        if attribute.endswith("_") and not attribute.startswith("_"):
            axes = slice(1 if attribute == "cluster_hierarchy_" else 0, None)
            assert np.shape(getattr(fitted, attribute))[axes] == np.shape(value)[axes]
            if isinstance(value, np.ndarray):
                assert getattr(fitted, attribute).dtype == value.dtype
                assert getattr(fitted, attribute).flags.writeable


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("init", [X[:5], lambda X, k, random_state: X[:k].copy()])
def test_kmeans_from_one_start(form, init):
    if callable(init) and form is not np.asarray:
        init = X[:5].tolist()
    mine, theirs = (
        library.KMeans(5, init=init, n_init=1, tol=0, algorithm="elkan").fit(form(X), None, WEIGHTS)
        for library in (ours, cluster)
    )
    np.testing.assert_array_equal(mine.labels_, theirs.labels_)
    np.testing.assert_allclose(mine.cluster_centers_, theirs.cluster_centers_)
    np.testing.assert_allclose(mine.transform(X + 1), theirs.transform(X + 1))
    assert mine.inertia_ == pytest.approx(theirs.inertia_)
    assert mine.score(X + 1, None, WEIGHTS) == pytest.approx(theirs.score(X + 1, None, WEIGHTS))
    assert list(mine.get_feature_names_out()) == list(theirs.get_feature_names_out())


@pytest.mark.parametrize(("metric", "lengths"), [("euclidean", 1), ("cosine", [[1], [50], [9]])])
def test_kmeans_follows_its_centers(metric, lengths):
    model = make("KMeans").set_params(metric=metric).fit(X)
    model.cluster_centers_ = model.cluster_centers_[::-1] * lengths
    np.testing.assert_array_equal(model.predict(X), 2 - model.labels_)
    model.cluster_centers_ = model.cluster_centers_[:, :2]
    with pytest.raises(ValueError, match="2 columns where 3"):
        model.predict(X)


@pytest.mark.parametrize(
    "model", [*map(make, CENTERED), ours.KMedoids(3, "yule"), ours.KMedoids(3, "gower")], ids=str
)
@pytest.mark.filterwarnings("ignore:Data was converted")
def test_every_estimator_follows_its_centers(model):
    rows = np.repeat(np.eye(3), 4, 0)
    labels = model.fit(rows).predict(rows)
    model.cluster_centers_[[0, 2]] = model.cluster_centers_[[2, 0]]
    np.testing.assert_array_equal(model.predict(rows), 2 - labels)
    model.cluster_centers_ = rows[[8, 0]]
    assert model.predict(rows[[0, 8]]).tolist() == [1, 0]


@pytest.mark.parametrize("name", ["KMeans", "BisectingKMeans", "FuzzyCMeans"])
def test_centers_set_on_a_new_estimator(name):
    model = make(name)
    model.cluster_centers_ = X[:4]
    np.testing.assert_array_equal(model.predict(X), cdist(X, X[:4]).argmin(axis=1))
    np.testing.assert_allclose(model.transform(X), cdist(X, X[:4]), atol=1e-12)


@pytest.mark.parametrize(
    ("init", "labels"), [([5, 0, 100], [1, 0]), ([0, 5, 100], [0, 1]), ([-1, -2, -3], [0, 2])]
)
def test_a_start_is_kept_with_too_few_distinct_rows(init, labels):
    rows = column([0, 0, 0, 5, 5, 5])
    with pytest.warns(ConvergenceWarning):
        model = ours.KMeans(3, init=column(init)).fit(rows)
    assert model.labels_[[0, 3]].tolist() == labels
    assert model.transform(rows).shape == (6, 3)
    assert len(model.get_feature_names_out()) == 3


@pytest.mark.parametrize(
    "model",
    [
        ours.DBSCAN(0.1, min_samples=1),
        ours.KMedoids(2),
        ours.AgglomerativeClustering(linkage="single"),
    ],
    ids=str,
)
def test_haversine_takes_radians(model):
    model.set_params(metric="haversine")
    poles = np.radians([[90, 0], [90, 100], [-90, 0]]).astype("f")
    assert same_partition(model.fit_predict(poles), [0, 0, 1])
    for degrees in [[48.9, 2.4], [51.5, 0]], [[1.3, 103.8], [1.4, 103.9]]:
        with pytest.raises(ValueError, match="in radians"):
            model.fit(degrees)


def test_seuclidean_learns_its_variances():
    labels = ours.DBSCAN(0.2, metric="seuclidean").fit_predict(np.c_[X, np.ones(len(X))])
    assert labels.max() > 0
    np.testing.assert_array_equal(labels, ct.dbscan(X, 0.2, 5, scale="zscore").labels)


@pytest.mark.parametrize("state", [int, np.random.RandomState, np.random.default_rng])
def test_random_state(state):
    def labels(seed):
        return ours.KMeans(20, init="random", random_state=state(seed)).fit_predict(X).tolist()

    assert labels(1) == labels(1) != labels(2)


@pytest.mark.parametrize("strategy", ["biggest_inertia", "largest_cluster"])
def test_bisecting_strategy(strategy):
    rows = column([0, 1, 2, 10, 11, 12, 1000, 1100])
    mine, theirs = (
        library.BisectingKMeans(3, bisecting_strategy=strategy, n_init=5, random_state=0).fit(rows)
        for library in (ours, cluster)
    )
    assert same_partition(mine.labels_, theirs.labels_)
    assert mine.inertia_ == pytest.approx(theirs.inertia_)


@pytest.mark.parametrize("name", CENTERED)
def test_fewer_distinct_rows_than_clusters(name):
    with pytest.warns(ConvergenceWarning, match=r"distinct clusters \(2\)"):
        model = make(name).fit(column([0, 0, 0, 5, 5, 5]))
    assert same_partition(model.labels_, [0, 0, 0, 1, 1, 1])
    assert len(model.cluster_centers_) == 3
    assert model.cluster_centers_[model.labels_, 0] == pytest.approx([0, 0, 0, 5, 5, 5])
    np.testing.assert_array_equal(model.predict(column([0, 5])), model.labels_[[0, 3]])
    with pytest.raises(ValueError, match="n_samples=2 should be >= n_clusters=3"):
        make(name).fit(column([0, 5]))


@pytest.mark.parametrize("name", CENTERED)
def test_score_is_minus_the_inertia(name):
    model = make(name).fit(X, sample_weight=WEIGHTS)
    assert model.score(X, sample_weight=WEIGHTS) == pytest.approx(-model.inertia_)
    assert model.score(X, sample_weight=2) == pytest.approx(2 * model.score(X))


def test_fuzzy_memberships_follow_the_centers():
    model = make("FuzzyCMeans").set_params(m=2).fit(X)
    shares = 1 / cdist(X, model.cluster_centers_, "sqeuclidean")
    np.testing.assert_allclose(model.memberships_, shares / shares.sum(axis=1, keepdims=True))


def test_fuzzy_centers_that_coincide_share_a_membership():
    with pytest.warns(ConvergenceWarning):
        model = make("FuzzyCMeans").fit(rows := column([0, 0, 5, 5]))
    is_on = rows == model.cluster_centers_.T
    np.testing.assert_allclose(model.memberships_, is_on / is_on.sum(axis=1, keepdims=True))


@pytest.mark.parametrize("metric", ["l1", "minkowski", "canberra", "mahalanobis", "seuclidean"])
def test_kmedoids_takes_scikit_learns_metrics(metric):
    model = ours.KMedoids(3, metric, method="alternate", init="heuristic").fit(X)
    distances = pairwise_distances(X, metric=metric)[:, model.medoid_indices_]
    np.testing.assert_allclose(model.transform(X[:9]), distances[:9], atol=1e-9)
    np.testing.assert_array_equal(model.cluster_centers_, X[model.medoid_indices_])
    np.testing.assert_array_equal(model.predict(X), model.labels_)


def test_mixed_tables_keep_their_types():
    frame = table("penguins.csv").drop(columns="year").dropna()
    model = make("KPrototypes").fit(frame)
    np.testing.assert_array_equal(model.labels_, ct.kprototypes(frame, 3, seed=0).labels)
    assert list(model.cluster_centers_) == list(model.feature_names_in_) == list(frame)
    medoids = ours.KMedoids(3, "gower", random_state=0).fit(frame)
    assert medoids.cluster_centers_.equals(frame.iloc[medoids.medoid_indices_])
    assert medoids.score(frame) == pytest.approx(-medoids.inertia_)
    tree = ours.AgglomerativeClustering(3, metric=ct.Gower(), linkage="average").fit(frame)
    assert same_partition(tree.labels_, frame.species)
    dense = ours.DBSCAN(0.05, metric="gower").fit(frame)
    assert dense.components_.equals(frame[ct.dbscan(frame, 0.05, metric="gower").is_core])


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"linkage": "single", "metric": "l1", "n_clusters": 7},
        {"linkage": "average", "metric": "cosine"},
        {"linkage": "complete", "metric": "canberra"},
        {"linkage": "complete", "metric": "precomputed"},
        {"n_clusters": None, "distance_threshold": 4},
        {
            "connectivity": lambda X: kneighbors_graph(X, 70),
            "n_clusters": 6,
            "compute_full_tree": True,
        },
        {"connectivity": -np.eye(150, k=1), "n_clusters": None, "distance_threshold": 15},
    ],
)
def test_agglomerative(options):
    rows = cdist(X, X) if options.get("metric") == "precomputed" else X
    mine, theirs = (
        library.AgglomerativeClustering(compute_distances=True, **options).fit(rows)
        for library in (ours, cluster)
    )
    assert same_partition(mine.labels_, theirs.labels_)
    np.testing.assert_array_equal(np.sort(mine.children_), np.sort(theirs.children_))
    np.testing.assert_allclose(mine.distances_, theirs.distances_, atol=1e-12)
    assert (mine.n_clusters_, mine.n_leaves_) == (theirs.n_clusters_, theirs.n_leaves_)


def test_connectivity_measures_all_the_rows_and_joins_pieces_last():
    chain = sparse.eye(6, k=1)
    model = ours.AgglomerativeClustering(None, linkage="complete", connectivity=chain)
    model.set_params(distance_threshold=1.5).fit(column([0, 1, 2.1, 3.3, 4.6, 6]))
    assert model.labels_.tolist() == [0, 0, 1, 1, 2, 2]
    assert model.result_.heights[-1] == 6
    model = ours.AgglomerativeClustering(connectivity=np.kron(np.eye(2), np.ones((2, 2))))
    with pytest.warns(UserWarning, match="connected components"):
        model.fit(column([0, 10, 10.5, 20]))
    assert (model.labels_.tolist(), model.n_connected_components_) == ([0, 0, 1, 1], 2)
    with pytest.raises(ValueError, match=r"connectivity must have the shape \(3, 3\)"):
        model.fit(column([0, 1, 2]))


@pytest.mark.parametrize(
    "options", [{}, {"pooling_func": np.median}, {"connectivity": sparse.eye(150, k=1)}]
)
def test_feature_agglomeration(options):
    mine, theirs = (
        library.FeatureAgglomeration(5, **options).fit(X.T) for library in (ours, cluster)
    )
    assert same_partition(mine.labels_, theirs.labels_)
    pooled = [model.inverse_transform(model.transform(X.T + 1)) for model in (mine, theirs)]
    np.testing.assert_allclose(*pooled)
    assert list(mine.get_feature_names_out()) == list(theirs.get_feature_names_out())


@pytest.mark.parametrize("width", [3, 6])
def test_pooled_columns_of_the_wrong_width_are_refused(width):
    model = ours.FeatureAgglomeration(5).fit(X.T)
    with pytest.raises(ValueError, match=f"X has {width} columns where 5 are expected"):
        model.inverse_transform(np.ones((2, width)))


def test_a_merge_at_the_threshold_is_not_made(tmp_path):
    model = ours.AgglomerativeClustering(None, linkage="single", memory=str(tmp_path))
    for threshold, n_clusters in (0, 4), (2, 3), (2.5, 2):
        model.set_params(distance_threshold=threshold).fit(column([0, 1, 3, 9]))
        assert model.n_clusters_ == n_clusters


@pytest.mark.parametrize(
    ("rows", "options"),
    [
        (X, {"n_jobs": -1, "algorithm": "ball_tree"}),
        (sparse.csr_matrix(X), {"metric": "l1"}),
        (X, {"metric": "minkowski", "p": 1}),
        (X, {"metric": "minkowski", "p": 3}),
        (X, {"metric": "seuclidean", "metric_params": {"V": np.array([1.0, 2, 3])}}),
        (X[:50], {"metric": lambda x, y, s: s * abs(x - y).max(), "metric_params": {"s": 0.9}}),
        (X[:, :2] / 40, {"metric": "haversine", "eps": 0.01}),
        (cdist(X, X), {"metric": "precomputed"}),
        (X, {"eps": 1e-3}),
    ],
)
def test_dbscan(rows, options):
    mine, theirs = (
        library.DBSCAN(**{"eps": 1.0} | options).fit(rows, sample_weight=WEIGHTS[: rows.shape[0]])
        for library in (ours, cluster)
    )
    cores = theirs.core_sample_indices_
    np.testing.assert_array_equal(mine.core_sample_indices_, cores)
    np.testing.assert_array_equal(mine.labels_[cores], theirs.labels_[cores])
    np.testing.assert_array_equal(mine.labels_ < 0, theirs.labels_ < 0)
    assert mine.components_.shape == theirs.components_.shape
    assert (mine.components_ != theirs.components_).sum() == 0


@pytest.mark.parametrize("name", CENTERED)
def test_grid_search_over_a_pipeline(name):
    pipeline, key = make_pipeline(StandardScaler(), make(name)), f"{name.lower()}__n_clusters"
    search = GridSearchCV(pipeline, {key: [1, 3]}, cv=KFold(2), error_score="raise").fit(X)
    assert search.best_params_ == {key: 3}


def test_grid_search_cuts_precomputed_distances_both_ways():
    model = ours.KMedoids(metric="precomputed", random_state=0)
    search = GridSearchCV(model, {"n_clusters": [1, 3]}, cv=2, error_score="raise")
    assert search.fit(cdist(X, X)).best_params_ == {"n_clusters": 3}


def test_a_function_as_the_metric_is_pickled_too():
    model = ours.KMedoids(3, cityblock).fit(X[:40])
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(model)).predict(X), model.predict(X))


@pytest.mark.parametrize("name", ["KMeans", "MiniBatchKMeans", "GaussianMixture"])
def test_only_verbose_prints(name, capsys):
    make(name).fit(X)
    assert not capsys.readouterr().out
    model = make(name).set_params(verbose=1).fit(X)
    assert str(model.result_) in capsys.readouterr().out


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (ours.KMeans(3, init=X[:3], n_init=2), "one start"),
        (ours.MiniBatchKMeans(3, init=X[:3], n_init=2), "one start"),
        (ours.MiniBatchKMeans(3, init_size=2), "init_size=2"),
        (ours.DBSCAN(metric="minkowski", p=1, metric_params={"p": 3}), "not p=1"),
    ],
)
def test_a_parameter_that_another_overrules_gets_a_warning(model, message):
    with pytest.warns(Warning, match=message):
        model.fit(X)


def test_names_may_come_from_numpy():
    grid = {"init": np.array(["random", "k-means++"]), "metric": np.array(["euclidean"])}
    assert GridSearchCV(make("KMeans"), grid, cv=2, error_score="raise").fit(X).best_score_ < 0


def test_joblib_workers_and_pickles():
    fitted = Parallel(2)(delayed(make(name).fit)(X) for name in ours.__all__)
    for name, model in zip(ours.__all__, pickle.loads(pickle.dumps(fitted)), strict=True):
        again = make(name).fit(X)
        if name == "KNeighborsTransformer":
            np.testing.assert_array_equal(model.kneighbors(X), again.kneighbors(X))
        elif hasattr(model, "predict"):
            np.testing.assert_array_equal(model.predict(X), again.fit_predict(X))
        else:
            np.testing.assert_array_equal(model.labels_, again.labels_)


@pytest.mark.parametrize("text", [pa.string(), pa.string_view()])
@pytest.mark.parametrize("kind", [pa.table, pa.record_batch])
def test_arrow_tables_give_their_own_rows(kind, text):
    X = kind({"x": [0.0, 1, 2, 7, 8, 9], "s": pa.array(list("aaabbb"), text)})
    middles = [{"x": 1, "s": "a"}, {"x": 8, "s": "b"}]
    medoids = ours.KMedoids(2, metric="gower").fit(X).cluster_centers_
    assert sorted(medoids.to_pylist(), key=str) == middles
    cores = ours.DBSCAN(0.06, min_samples=3, metric="gower").fit(X).components_
    assert cores.to_pylist() == middles
