"""The great-circle distance."""

from __future__ import annotations

import math
from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from .. import _native
from .._core.arrays import row_blocks
from .._core.checks import one_of
from .._core.types import Doubles
from .._input import BaseMetric, Data, Rows, Schema
from .._input.floats import column_label
from .._input.table import Table
from .._storage import require

_EARTH_RADIUS = 6_371_008.8  # the mean, in metres
_RADII = {
    "km": _EARTH_RADIUS / 1000,
    "m": _EARTH_RADIUS,
    "mi": _EARTH_RADIUS / 1609.344,
    "nmi": _EARTH_RADIUS / 1852,
    "deg": 180 / math.pi,
    "rad": 1.0,
}
_USUAL_NAMES = {"lat": ("lat", "latitude"), "lon": ("lon", "lng", "long", "longitude")}


class Haversine(BaseMetric, kw_only=True):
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

    name = "haversine"
    refuses_scale = learns = True
    takes_scale = False

    def __post_init__(self) -> None:
        one_of("unit", self.unit, _RADII)

    @property
    def radius(self) -> float:
        """The sphere's radius in the unit."""
        return _RADII[self.unit]

    def pick_columns(self, table: Table) -> tuple[int, int]:
        lat, lon = table.position(self.lat, "lat"), table.position(self.lon, "lon")
        if lat == lon:
            raise ValueError(f"lat and lon are both {column_label(table.names, lat)}")
        names = table.names or ()
        for option, key, position in ("lat", self.lat, lat), ("lon", self.lon, lon):
            likely = [name for name in names if str(name).lower() in _USUAL_NAMES[option]]
            if likely and key not in names and names[position] not in likely:
                raise ValueError(
                    f"{option}={key} is {column_label(names, position)}, but X has a column "
                    f"{likely[0]!r}; give it by name: Haversine({option}={likely[0]!r})"
                )
        return lat, lon

    def learn_columns(self, schema: Schema, tables: Sequence[Table]) -> Schema:
        lat, lon = (schema.columns[j] if schema.columns else j for j in schema.place or ())
        return replace(schema, metric=replace(self, lat=lat, lon=lon))

    def encode(self, data: Data) -> Doubles:
        """Each place as a unit vector, so that the poles and the date line need no special case."""
        places = data.dense
        if (impossible := np.abs(places[:, 0]) > 90).any():
            row = int(impossible.argmax())
            raise ValueError(
                f"the latitude in row {data.row_number(row)} is {places[row, 0]}; it must lie from "
                "-90 to 90. Are lat and lon the right way round, and in degrees?"
            )
        vectors = np.empty((data.n, 3))
        for block in row_blocks(*vectors.shape):
            vectors[block] = _unit_vectors(*places[block].astype(float).T)
        return vectors

    def space(self, data: Data) -> _native.Space:
        return _native.SphereSpace(data.pool, data.dense, self.radius, data.schema.single)

    def coordinate_radius(self, distance: float) -> float:
        return distance / self.radius + 1e-15

    def could_encode(self, rows: Rows, n_columns: int) -> bool:
        return super().could_encode(rows, 3)

    def _check_schema(self, schema: Schema) -> None:
        require(len(schema.place or ()) == 2, "no such columns")

    @classmethod
    def _from_old_schema(cls, fields: dict[str, Any]) -> Haversine:
        units = [unit for unit, radius in _RADII.items() if radius == fields["radius"]]
        require(units and fields["place"], "no such sphere")
        lat, lon = (fields["columns"][j] if fields["columns"] else j for j in fields["place"])
        return cls(lat=lat, lon=lon, unit=units[0])


def _unit_vectors(lat: Doubles, lon: Doubles) -> Doubles:
    lon = np.fmod(lon, 360)
    lon = np.radians(lon - 360 * (lon > 180) + 360 * (lon <= -180))
    cos_lat = np.sin(np.radians(90 - np.abs(lat)))  # exactly 0 at the poles
    return np.column_stack([cos_lat * np.cos(lon), cos_lat * np.sin(lon), np.sin(np.radians(lat))])
