"""The asv benchmarks of what a call costs before it does any work."""

from __future__ import annotations

from typing import Any, ClassVar

import pandas as pd

import coterie as ct

from .inputs import blobs
from .workloads.kmeans import documents

FITS: dict[str, Any] = {
    "kmeans": lambda X: ct.kmeans(X, 8, seed=0),
    "kmeans-scaled": lambda X: ct.kmeans(X, 8, scale="zscore", seed=0),
    "bisecting_kmeans": lambda X: ct.bisecting_kmeans(X, 8, seed=0),
    "bisecting_kmeans-unrefined": lambda X: ct.bisecting_kmeans(X, 8, refine=False, seed=0),
    "fuzzy_cmeans": lambda X: ct.fuzzy_cmeans(X, 8, seed=0),
    "kmedoids": lambda X: ct.kmedoids(X, 8, seed=0),
    "kprototypes": lambda X: ct.kprototypes(X, 8, seed=0),
    "dbscan": lambda X: ct.dbscan(X, 4.0),
}
# An editable install checks for a rebuild when it is first looked up.
BEFOREHAND = "import importlib.util, numpy; importlib.util.find_spec('coterie')"


class Import:
    """Beyond NumPy's."""

    def timeraw_import(self) -> tuple[str, str]:
        return "import coterie", BEFOREHAND

    def timeraw_import_and_load_kmeans(self) -> tuple[str, str]:
        return "from coterie import kmeans", BEFOREHAND


class OneRow:
    params: ClassVar = list(FITS)
    param_names: ClassVar = ["method"]

    def setup(self, name: str) -> None:
        X = blobs(2000, 16, 8, 4.0)
        self.result, self.row = FITS[name](X), X[:1]
        self.result.predict(self.row)  # DBSCAN builds its index

    def time_predict(self, name: str) -> None:
        self.result.predict(self.row)


class OneMixedRow:
    def setup(self) -> None:
        rows = [
            [*row[:6], *(f"level {x // 4:g}" for x in row[6:])]
            for row in blobs(2000, 12, 8, 4.0).tolist()
        ]
        self.result, self.row = ct.kprototypes(rows, 8, seed=0), rows[:1]

    def time_predict(self) -> None:
        self.result.predict(self.row)


def frame(n: int, d: int) -> Any:
    return pd.DataFrame(blobs(n, d, 8, 4.0)).add_prefix("x")


class OneNamedRow:
    def setup(self) -> None:
        X = frame(2000, 16)
        self.result, self.row = ct.kmeans(X, 8, seed=0), X[:1]

    def time_predict(self) -> None:
        self.result.predict(self.row)


class OneSparseRow:
    def setup(self) -> None:
        X = documents(2000, 30_000, 20)
        self.result, self.row = ct.kmeans(X, 20, seed=0), X[:1]

    def time_predict(self) -> None:
        self.result.predict(self.row)


class FewRowsInFrame:
    def setup(self) -> None:
        self.X = frame(31, 3)

    def time_pdist(self) -> None:
        ct.pdist(self.X)


class FewRows:
    def setup(self) -> None:
        self.X = blobs(31, 3, 3, 4.0)
        self.Y = self.X[:3]

    def time_pdist(self) -> None:
        ct.pdist(self.X)

    def time_cdist(self) -> None:
        ct.cdist(self.X, self.Y)
