"""Every public function behind one face. A line here puts a method through tests/promises."""

import dataclasses
import functools
import inspect

import numpy as np
import pytest

import coterie as ct


class Method(functools.partial):
    """Called with X and the common keywords."""

    def takes(self, keyword):
        passed_on = self.func is ct.choose_k and keyword != "labels"
        return passed_on or keyword in inspect.signature(self.func).parameters

    def __call__(self, X, **options):
        if self.takes("labels") and "labels" not in options:
            options["labels"] = np.arange(len(X)) % 3
        return super().__call__(X, **options)


class EqualSizes(Method):
    """Its rows are not all where `predict` puts them, so it is not among the CLUSTERINGS."""

    def __call__(self, X, **options):
        n = X.shape[0] if hasattr(X, "shape") else len(X)
        return super().__call__(X, max_size=n // self.keywords["k"] + 1, **options)


class Resampled(Method):
    """The keywords that say how X is read are for the fit."""

    def __call__(self, X, **options):
        reading = {name: options.pop(name) for name in {"scale", "names"} & options.keys()}
        fit = functools.partial(ct.kmeans, k=4, refine=False, seed=0, **reading)
        return super().__call__(X, **{"fit": fit} | options)


CLUSTERINGS = {
    "kmeans": Method(ct.kmeans, k=4, seed=0),
    "trimmed": Method(ct.kmeans, k=4, trim=0.1, init="random", seed=0),
    "incremental": Method(ct.kmeans, k=4, update="incremental", init="hierarchical", seed=0),
    "bisecting": Method(ct.bisecting_kmeans, k=6, refine=False, seed=0),
    "fuzzy": Method(ct.fuzzy_cmeans, k=4, seed=0),
    "kmedoids": Method(ct.kmedoids, k=4, seed=0),
    "pam": Method(ct.kmedoids, k=4, method="pam"),
    "clara": Method(ct.kmedoids, k=4, method="clara", sample_size=40, seed=0),
    "kprototypes": Method(ct.kprototypes, k=4, n_init=2, seed=0),
    "mixture": Method(ct.mixture, k=4, n_init=3, max_iter=30, seed=0),
    "dbscan": Method(ct.dbscan),
    "hdbscan": Method(ct.hdbscan),
    "optics": Method(ct.optics, min_samples=10),
    "lumbermark": Method(ct.lumbermark, k=4),
    "leiden": Method(ct.leiden, seed=0),
    "spectral": Method(ct.spectral, k=4, seed=0),
}
TREES = {
    "ward": Method(ct.agglomerative),
    "single": Method(ct.agglomerative, linkage="single"),
    "average": Method(ct.agglomerative, linkage="average"),
    "centroid": Method(ct.agglomerative, linkage="centroid"),
    "diana": Method(ct.divisive),
}
METHODS = {
    **CLUSTERINGS,
    **TREES,
    "equal sizes": EqualSizes(ct.kmeans, k=4, refine=False, seed=0),
    "pdist": Method(ct.pdist),
    "cdist": Method(ct.cdist),
    "neighbors": Method(ct.neighbors, k=5),
    "pairs_within": Method(ct.pairs_within, radius=np.finfo(float).max),
    "k_distance": Method(ct.k_distance),
    "silhouette": Method(ct.silhouette),
    "evaluate": Method(ct.evaluate),
    "dbcv": Method(ct.dbcv),
    "hopkins": Method(ct.hopkins, seed=0),
    "choose_k": Method(ct.choose_k, ks=range(1, 7), seed=0),
    "cluster": Method(ct.cluster, seed=0),
    "stability": Resampled(ct.stability, n_resamples=4, seed=0),
}


def predicts_its_labels(result):
    """Under size limits, `predict` is the nearest centre, which a row may not be at."""
    return hasattr(result, "predict") and getattr(result, "max_size", None) is None


def each(methods=METHODS, taking=None):
    """A mark that runs a test on each of the methods, as `method`."""
    chosen = {name: m for name, m in methods.items() if taking is None or m.takes(taking)}
    return pytest.mark.parametrize("method", chosen.values(), ids=chosen)


def without(methods, *names):
    return {name: method for name, method in methods.items() if name not in names}


LABELLING = {"schema", "names", "_row_keys", "_reading", "reason"}


def numbers(result):
    """All that a function has computed."""
    if not dataclasses.is_dataclass(result):
        return [numbers(part) for part in result] if isinstance(result, tuple) else result
    names = {field.name for field in dataclasses.fields(result)} - LABELLING
    return {name: numbers(getattr(result, name)) for name in names}
