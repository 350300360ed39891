"""The `metric` keyword."""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from .. import _native
from .._core.checks import one_of, real_number
from .._core.types import Doubles, Flags, Floats
from .coding import Kinds, by_position
from .floats import bands
from .sparse import Sparse
from .table import Source, Table, column_label

NAMES = (
    "euclidean",
    "sqeuclidean",
    "manhattan",
    "chebyshev",
    "cosine",
    "correlation",
    "hamming",
    "jaccard",
    "gower",
    "precomputed",
)
ANGULAR = ("cosine", "correlation")
MIXED = ("gower", "prototypes")  # these take incomplete rows
SCALE_FREE = ("hamming", "jaccard", "gower", "haversine")
TAKE_SPARSE = ("euclidean", "sqeuclidean", "manhattan", "chebyshev", "cosine", "hamming", "jaccard")

_EARTH = 6_371_008.8  # the mean radius in metres
_RADII = {
    "km": _EARTH / 1000,
    "m": _EARTH,
    "mi": _EARTH / 1609.344,
    "nmi": _EARTH / 1852,
    "deg": 180 / math.pi,
    "rad": 1.0,
}
_USUAL_NAMES = {"lat": ("lat", "latitude"), "lon": ("lon", "lng", "long", "longitude")}


@dataclass(frozen=True, kw_only=True)
class Gower:
    """Gower's distance for mixed columns with missing values, as R's ``daisy`` computes it.

    Parameters
    ----------
    kinds : dict, optional
        By column name or position: "numeric", "nominal", "ordinal", "asymmetric", or the list of
        an ordinal column's levels. Other columns follow their types. One kind alone sets them all.
    weights : dict, optional
        By column name or position. Other columns have weight 1.
    min_present : float
        A clustering drops the rows that have no more than this share of the column weight.

    Notes
    -----
    Gower (1971), "A general coefficient of similarity and some of its properties". The distance
    is the weighted mean, over the columns that both rows have, of a term from 0 to 1.

    Examples
    --------
    >>> import coterie as ct
    >>> rows = [[0, "x"], [1, "y"], [4, "x"]]
    >>> ct.pdist(rows, metric="gower")
    array([0.625, 0.5  , 0.875])
    >>> ct.pdist(rows, metric=ct.Gower(weights={1: 3}))
    array([0.8125, 0.25  , 0.9375])
    """

    kinds: Kinds = None
    weights: Mapping[Any, float] | Sequence[float] | None = None
    min_present: float = 0.5

    def __post_init__(self) -> None:
        if real_number("min_present", self.min_present, 0, 1) == 1:
            raise ValueError('min_present must be below 1; missing="drop" keeps only complete rows')

    def _column_weights(self, source: Source) -> Doubles:
        weights = np.ones(source.n_columns)
        for j, weight in by_position(source, "weights", self.weights).items():
            weights[j] = real_number(f"the weight of {column_label(source.names, j)}", weight, 0)
        if not weights.any():
            raise ValueError("weights are zero for every column")
        return np.ldexp(weights, -np.frexp(weights.max())[1])  # exact, and no sum overflows


@dataclass(frozen=True, kw_only=True)
class Haversine:
    """The great-circle distance between places given in degrees.

    Parameters
    ----------
    lat, lon : column name or position
        Other columns take no part. Any longitude will do; a latitude lies from -90 to 90.
    unit : {"km", "m", "mi", "nmi", "deg", "rad"}
        Of the distances, on a sphere of the Earth's mean radius, 6,371.0088 km.

    Examples
    --------
    >>> import coterie as ct
    >>> paris, london = (48.8566, 2.3522), (51.5074, -0.1278)
    >>> ct.pdist([paris, london], metric=ct.Haversine()).round()
    array([344.])
    """

    lat: Hashable = 0
    lon: Hashable = 1
    unit: str = "km"

    def __post_init__(self) -> None:
        one_of("unit", self.unit, _RADII)

    @property
    def radius(self) -> float:
        """The sphere's radius in the unit."""
        return _RADII[self.unit]

    def _positions(self, source: Source) -> tuple[int, int]:
        lat, lon = source.position(self.lat, "lat"), source.position(self.lon, "lon")
        if lat == lon:
            raise ValueError(f"lat and lon are both {column_label(source.names, lat)}")
        names = source.names or ()
        for option, key, position in ("lat", self.lat, lat), ("lon", self.lon, lon):
            likely = [name for name in names if str(name).lower() in _USUAL_NAMES[option]]
            if likely and key not in names and names[position] not in likely:
                raise ValueError(
                    f"{option}={key} is {column_label(names, position)}, but X has a column "
                    f"{likely[0]!r}; give it by name: Haversine({option}={likely[0]!r})"
                )
        return lat, lon


@dataclass(frozen=True)
class Prototypes:
    """The columns of k-prototypes: numbers, and categories whose order plays no part."""

    kinds: Kinds = None
    weights: Sequence[float] | None = None  # alpha or 1 - alpha for each column, once it is known


Metric: TypeAlias = str | Gower | Haversine | Callable[[Any, Any], float] | None


def canonical(metric: Any) -> str:
    if metric is None:
        return "euclidean"
    if isinstance(metric, str):
        if metric == "haversine":
            raise ValueError("pass metric=ct.Haversine(), which takes degrees and gives km")
        return one_of("metric", "manhattan" if metric == "cityblock" else metric, NAMES)
    for known in Gower, Haversine, Prototypes:
        if metric is known:
            raise TypeError(f"metric must be an instance: pass {known.__name__}()")
        if isinstance(metric, known):
            return known.__name__.lower()
    if not callable(metric):
        raise TypeError(
            f"metric must be a name, a Gower, a Haversine or a function of two rows, not {metric!r}"
        )
    return "function"


def unit_of(radius: float) -> str:
    return next(unit for unit, known in _RADII.items() if known == radius)


def directions(places: Table, dropped: Flags) -> Doubles:
    """Unit vectors, from latitudes and longitudes. Each place on the globe has only one."""
    lat = places.values[:, 0]
    if (impossible := np.abs(lat) > 90).any():
        row = impossible.argmax()
        raise ValueError(
            f"the latitude in row {np.flatnonzero(~dropped)[row]} is {lat[row]}; it must lie from "
            "-90 to 90. Are lat and lon the right way round, and in degrees?"
        )
    found = np.empty((len(lat), 3))
    for band in bands(found):
        found[band] = _unit_vectors(*places.values[band].astype(float).T)
    return found


def _unit_vectors(lat: Doubles, lon: Doubles) -> Doubles:
    lon = np.fmod(lon, 360)
    lon = np.radians(lon - 360 * (lon > 180) + 360 * (lon <= -180))
    ring = np.sin(np.radians(90 - np.abs(lat)))
    return np.column_stack([ring * np.cos(lon), ring * np.sin(lon), np.sin(np.radians(lat))])


def unit_rows(pool: _native.ThreadPool, points: Floats, center: bool) -> tuple[Floats, Flags]:
    """A copy with rows of length 1, and which rows stay 0 for want of a direction."""
    unit, is_zero = np.empty_like(points), np.empty(len(points), bool)
    _native.unit_rows(pool, points, center, unit, is_zero)
    return unit, is_zero


def sparse_unit_rows(pool: _native.ThreadPool, rows: Sparse) -> tuple[Sparse, Flags]:
    """As `unit_rows`. Only the values are copied."""
    unit, is_zero = np.empty_like(rows.values), np.empty(len(rows), bool)
    _native.sparse_unit_rows(pool, rows, unit, is_zero)
    return rows.with_values(unit), is_zero


def out_of_range(largest: float, what: str) -> ValueError:
    return ValueError(
        f"the largest value in X, {largest:.3g}, is too {'large' if largest > 1 else 'small'} for "
        f"{what}; change its unit, or pass scale="
    )
