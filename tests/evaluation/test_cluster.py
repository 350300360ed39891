import io
import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn import datasets
from support import needs_shared, same_partition, table

import coterie as ct
from coterie._evaluation.choosing import cluster as choosing, reading
from coterie._evaluation.choosing.neighbor_links import Links
from coterie._evaluation.choosing.valleys import Group, valley_depth
from coterie._input import Options

MEASUREMENTS = ["bill_length_mm", "bill_depth_mm", "flipper_length_mm", "body_mass_g"]


def agreement(result, classes):
    return ct.compare(result.labels, np.asarray(classes)).adjusted_rand


def groups(n, d, k, seed=0):
    """Unit Gaussians whose nearest two centres are 9 apart."""
    rng = np.random.default_rng(seed)
    centers, classes = rng.normal(size=(k, d)), np.arange(n) % k
    return centers[classes] * 9 / ct.pdist(centers).min() + rng.normal(size=(n, d)), classes


def ring(n, noise, seed=0):
    rng = np.random.default_rng(seed)
    angles = rng.uniform(0, 2 * np.pi, n)
    return np.column_stack([np.cos(angles), np.sin(angles)]) + rng.normal(0, noise, (n, 2))


def with_gaps(X, share):
    return np.where(np.random.default_rng(1).random(X.shape) < share, np.nan, X)


def clustered(X, k=None, **options):
    """Also checks that the last line of the reason repeats the result."""
    result = ct.cluster(X, k, **{"seed": 0} | options)
    again = eval(result.reason.splitlines()[-1], {"ct": ct, "X": X, **options})
    assert type(again) is type(result)
    assert again.reason is None
    np.testing.assert_array_equal(again.labels, result.labels)
    return result


@pytest.mark.parametrize("shape", [(40, 2), (500, 1), (500, 2), (600, 6), (60, 300), (400, 120)])
@pytest.mark.parametrize("draw", ["uniform", "normal", "lognormal", "poisson"])
def test_noise_is_one_cluster(draw, shape):
    result = clustered(getattr(np.random.default_rng(0), draw)(size=shape))
    assert result.sizes.tolist() == [shape[0]]
    assert "no sign of structure" in result.reason


def test_other_tables_without_structure():
    rng = np.random.default_rng(0)
    mixed = pd.DataFrame(
        {"x": rng.normal(size=500), "c": rng.choice(list("abc"), 500), "f": rng.random(500) < 0.3}
    )
    ratings, holed = rng.integers(1, 6, (500, 3)), with_gaps(rng.normal(size=(500, 3)), 0.3)
    line = np.outer(rng.random(500), [1, 2])
    for X in mixed, mixed[["c", "f"]], ratings, holed, line, ring(1000, 0.02), np.ones((20, 2)):
        assert clustered(X).n_clusters == 1


@pytest.mark.parametrize(("n", "d", "k"), [(30, 2, 3), (300, 1, 2), (900, 2, 9), (600, 40, 6)])
def test_plain_groups_are_counted(n, d, k):
    X, classes = groups(n, d, k)
    result = clustered(X)
    assert agreement(result, classes) == 1
    assert f"into {k} groups" in result.reason
    assert agreement(clustered(X, k), classes) == 1


@needs_shared
def test_a_hundred_overlapping_groups_are_counted():
    points = table("benchmarks/birch1.csv.gz")[["x", "y"]]
    assert 90 <= choosing._shape(reading.read(points, Options(), True, 0), 0).k <= 105


def test_bent_shapes():
    rings = np.vstack([ring(200, 0.03), 2 * ring(400, 0.02, 1)]), np.repeat([0, 1], [200, 400])
    for X, classes in datasets.make_moons(400, noise=0.06, random_state=0), rings:
        assert isinstance(result := clustered(X), ct.HDBSCANResult)
        assert agreement(result, classes) > 0.97
        assert result.recut(10).reason is None
        assert agreement(clustered(X, 2), classes) == 1


def test_bent_shapes_among_columns_of_noise():
    rng, (moons, classes) = np.random.default_rng(0), datasets.make_moons(600, random_state=0)
    X = moons @ np.linalg.qr(rng.normal(size=(10, 10)))[0][:2] + rng.normal(0, 0.05, (600, 10))
    assert agreement(clustered(X), classes) > 0.97


def test_clumps_among_stray_rows_are_noise():
    moons, classes = datasets.make_moons(1350, noise=0.05, random_state=0)
    strays = np.random.default_rng(0).uniform([-2, -1.5], [3, 2], (150, 2))
    result = clustered(np.vstack([moons, strays]))
    assert result.n_clusters == 2
    assert ct.compare(result.labels[:1350], classes).adjusted_rand > 0.97


def test_the_arms_of_a_star_are_counted():
    rng, arms = np.random.default_rng(0), np.arange(900) % 3
    places = rng.random(900) * np.exp(2j * np.pi * arms / 3)
    result = clustered(np.column_stack([places.real, places.imag]) + rng.normal(0, 0.02, (900, 2)))
    assert "3 arms" in result.reason
    assert ct.compare(result, arms).purity > 0.85


@pytest.mark.parametrize("units", [[1, 1000, 0.01], [1, 25, 25], [1e-9, 1, 1e9]])
@pytest.mark.parametrize("k", [None, 2])
def test_a_narrow_column_is_not_drowned(units, k):
    classes = np.arange(400) % 2
    X = (np.random.default_rng(0).normal(size=(400, 3)) + np.outer(classes, [9, 0, 0])) * units
    assert agreement(result := clustered(X, k), classes) == 1
    assert "scale='zscore'" in result.reason


def test_a_wild_row_hides_no_cluster():
    X, classes = groups(400, 3, 4)
    X[0] = 1e6
    assert agreement(clustered(X), classes) > 0.98


def test_a_sparse_cluster_is_not_taken_for_wild_rows():
    X = np.random.default_rng(0).normal(size=(1000, 2))
    X[:60] = 30 * X[:60] + 500
    assert sorted(clustered(X).sizes) == [60, 940]


def test_real_tables():
    penguins = table("penguins.csv")
    for columns in MEASUREMENTS, [*MEASUREMENTS, "island", "sex"]:
        result = clustered(penguins[columns])
        assert agreement(result, penguins["species"]) > 0.9
        assert not result.dropped.any()
    wines, cultivars = datasets.load_wine(return_X_y=True, as_frame=True)
    assert agreement(clustered(wines), cultivars) > 0.85
    images, digits = datasets.load_digits(return_X_y=True)
    assert agreement(clustered(images[:900], 10), digits[:900]) > 0.7


@needs_shared
def test_categories_with_gaps():
    votes = table("votes.csv")
    assert "2 distinct patterns" in clustered(votes.drop(columns="Class")).reason


def test_gaps():
    X, classes = groups(400, 5, 4)
    for share in 0.02, 0.15:
        assert agreement(result := clustered(with_gaps(X, share)), classes) > 0.95
        assert not result.dropped.any()
    X, classes = datasets.make_moons(400, noise=0.05, random_state=0)
    result = clustered(X := with_gaps(X, 0.02))
    np.testing.assert_array_equal(result.dropped, np.isnan(X).any(axis=1))
    assert "incomplete rows" in result.reason
    assert same_partition(result.labels[~result.dropped], classes[~result.dropped])


def test_embeddings_and_counts_go_by_angle():
    rng, classes = np.random.default_rng(0), np.arange(300) % 5
    directions = rng.normal(size=(5, 128))[classes] + rng.normal(size=(300, 128))
    counts = rng.poisson(rng.gamma(0.1, 2, (5, 400))[classes] * rng.uniform(1, 5, (300, 1)))
    for X in directions * rng.uniform(1, 4, (300, 1)), sparse.csr_array(counts):
        assert agreement(result := clustered(X), classes) == 1
        assert result.schema.metric.name == "cosine"


def test_a_given_metric_is_used():
    X, classes = groups(45, 2, 3)
    for rows, metric in [
        (X, "manhattan"),
        (X, ct.Minkowski(3)),
        (X, lambda a, b: abs(a - b).max()),
        (ct.pdist(X), "precomputed"),
    ]:
        assert agreement(clustered(rows, metric=metric), classes) == 1


@pytest.fixture
def small_sample(monkeypatch):
    for module in choosing, reading:
        monkeypatch.setattr(module, "SAMPLE_SIZE", 400)


def test_the_choice_is_made_on_a_sample(small_sample):
    X, classes = groups(1000, 3, 4)
    assert agreement(result := clustered(X), classes) == 1
    assert "400 random rows" in result.reason


def test_bent_shapes_in_a_large_table_get_a_size_for_all_its_rows(small_sample):
    X, classes = datasets.make_moons(4000, noise=0.05, random_state=0)
    result = clustered(X)
    assert agreement(result, classes) > 0.99
    assert result.min_cluster_size == pytest.approx(2000 / 20, rel=0.1)  # of the largest cluster
    assert result.min_samples == ct.hdbscan(X).min_samples


def test_medoids_of_many_rows_are_found_by_clara(small_sample):
    for n in 400, 1000:
        X, classes = groups(n, 2, 3)
        result = clustered(X, 3, metric="chebyshev")
        assert isinstance(result, ct.KMedoidsResult)
        assert ("method='clara'" in result.reason) == (n > 400)
        assert agreement(result, classes) == 1


def test_spectral_is_not_tried_without_scipy(monkeypatch):
    X, _ = groups(90, 2, 3)
    assert "spectral" in clustered(X).reason
    monkeypatch.setattr("importlib.util.find_spec", lambda name: None)
    assert "spectral" not in clustered(X).reason


def test_the_reason_is_shown_and_kept():
    result, file = clustered(groups(60, 2, 3)[0], seed=None), io.BytesIO()
    result.save(file)
    file.seek(0)
    assert ct.load(file).reason == pickle.loads(pickle.dumps(result)).reason == result.reason
    assert repr(result).endswith(result.reason)
    frame = pd.DataFrame(groups(60, 2, 3)[0]).assign(**{"<b>": [f"row {i}" for i in range(60)]})
    assert "<b>" not in clustered(frame, names="<b>")._repr_html_()


def test_small_tables():
    X = [[0], [1], [9], [9]]
    with pytest.raises(ValueError, match="4 rows, too few to tell"):
        ct.cluster(X)
    assert [clustered(X, k).n_clusters for k in (1, 2, 3)] == [1, 2, 3]
    with pytest.raises(ValueError, match="3 distinct rows"):
        ct.cluster(X, 4)


def test_a_leak_by_its_definition():
    X, labels = groups(60, 2, 2)[0], np.arange(60) % 3
    near = ct.neighbors(X, 5)
    usual, weights = near.distances.mean(axis=1), np.zeros((60, 60))
    for i, (js, lengths) in enumerate(zip(near.indices, near.distances, strict=True)):
        weights[i, js] = np.exp(-(lengths**2) / (usual[i] * usual[js]))
    weights += weights.T
    leaks = [
        (weights[labels == c][:, labels != c].sum() + 1) / (weights[labels == c].sum() + 1)
        for c in range(3)
    ]
    assert Links.of(near.indices, near.distances).leak(labels) == pytest.approx(max(leaks))


def test_a_valley_is_as_deep_as_its_counts_say():
    even = np.linspace(0, 1, 400)[:, np.newaxis]
    assert valley_depth(Group.of(even[:200]), Group.of(even[200:])) < 0.2
    # 20 rows in a window of 3 bins, beside none in 9.
    depth = 2 * (np.sqrt(20.375 / 3) - np.sqrt(0.375 / 9)) / np.sqrt(1 / 3 + 1 / 9)
    assert valley_depth(Group.of(even[:20]), Group.of(even[:20] + 9)) == pytest.approx(depth)
