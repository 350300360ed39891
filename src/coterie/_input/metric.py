"""What the rest of the package may ask of a metric. The metrics themselves are in `_metrics`."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .. import _native
from .._core.checks import one_of
from .._core.types import Doubles, Flags
from .._storage import Record, require
from .floats import Numbers, as_floats
from .sparse import Rows, Sparse
from .table import Table

if TYPE_CHECKING:
    from .data import Data
    from .schema import Schema

_BY_KEYWORD: dict[str, type[BaseMetric]] = {}
_BY_NAME: dict[str, type[BaseMetric]] = {}


class BaseMetric(Record):
    """A metric is one subclass of this record, whose fields are stored with a result.

    It needs a `name` and a `space`. The flags say what methods may assume, and their defaults
    assume nothing. `keywords` in the class statement are the strings that ``metric=`` takes for it.
    """

    name: ClassVar[str]

    # What it reads.
    takes_sparse: ClassVar[bool] = False
    takes_compact: ClassVar[bool] = False  # float16 and int8 in place; its name picks the kernel
    takes_categories: ClassVar[bool] = False
    takes_collections: ClassVar[bool] = False  # a list in a cell is a value, and not a row
    takes_missing: ClassVar[bool] = False
    takes_scale: ClassVar[bool] = True  # if not, `own_scale` applies whatever scale= says
    refuses_scale: ClassVar[bool] = False
    own_scale: ClassVar[str | None] = None
    scale_with_times: ClassVar[str | None] = None  # the default where times stand beside numbers
    learns: ClassVar[bool] = False  # it must see even a plain array, so no fast path
    is_precomputed: ClassVar[bool] = False
    runs_python: ClassVar[bool] = False

    # Its geometry.
    has_coordinates: ClassVar[bool] = False  # rows are points, for plots and principal axes
    ignores_origin: ClassVar[bool] = False  # shifting a column changes no distance
    is_euclidean: ClassVar[bool] = False  # between the encoded rows
    is_squared: ClassVar[bool] = False  # a multiple of a squared Euclidean distance
    is_angular: ClassVar[bool] = False  # half the squared distance between `unit_rows`
    center: ClassVar[Literal["mean", "direction", "median"] | None] = None

    def __init_subclass__(cls, keywords: Sequence[str] = (), kw_only: bool = False) -> None:
        super().__init_subclass__(kw_only)
        _BY_KEYWORD.update(dict.fromkeys(keywords, cls))
        if "name" in vars(cls):
            _BY_NAME[cls.name] = cls

    def __hash__(self) -> int:
        return hash(self.name)

    # The steps of reading, in their order.

    def simplest(self) -> BaseMetric:
        """An equivalent, faster metric, such as Euclidean for Minkowski with p = 2; or itself."""
        return self

    def pick_columns(self, table: Table) -> tuple[int, ...] | None:
        """The positions of the columns that take part, if not all do."""
        return None

    def learn_columns(self, schema: Schema, tables: Sequence[Table]) -> Schema:
        """Add what a fit learns about the columns, such as their categories, to the schema."""
        return schema

    def read(self, schema: Schema, table: Table) -> Numbers:
        """Read the table's cells, unscaled and with NaN for missing values."""
        return schema.numbers(table)

    def presence_weights(self, schema: Schema) -> Doubles | None:
        """Each column's weight in deciding how complete a row is. None means equal weights."""
        return None

    def cast(self, array: NDArray[Any]) -> NDArray[Any]:
        """An array of numbers in the type that the space reads, without a copy if it has it."""
        return as_floats(array)

    def fit(self, parts: Sequence[Data]) -> BaseMetric:
        """A copy with what it learns from the scaled rows of a fit, or both sides of `cdist`.

        Dask has no such list of rows and calls `fit_sums`, so override this only to gain speed.
        """
        return self.fit_sums(parts[0].schema, lambda measure: sum(map(measure, parts)))

    def fit_sums(self, schema: Schema, add_up: Callable[..., Any]) -> BaseMetric:
        """As `fit`. ``add_up(f)`` is the sum of the arrays ``f(data)`` over all blocks of rows."""
        return self

    def encode(self, data: Data) -> Rows:
        """Turn scaled rows into those that the space measures and that a result keeps."""
        return data.rows

    def space(self, data: Data) -> _native.Space:
        """The C object that computes the distances between the encoded rows."""
        raise NotImplementedError

    # What some methods ask.

    def space_against(self, data: Data, n_others: int) -> _native.Space:
        """The space for one `cdist` against `n_others` rows, which may skip some set-up."""
        return data.space

    def unit_rows(self, data: Data) -> tuple[Rows, Flags]:
        """For an angular metric: the rows at length 1, and which of them have no direction."""
        raise NotImplementedError

    def coordinate_radius(self, distance: float) -> float | None:
        """How far apart two rows within `distance` can be in any one column. None if unbounded.

        For an angular metric, this is about the unit rows.
        """
        return None

    def for_refit(self, schema: Schema) -> BaseMetric:
        """The value of ``metric=`` that makes a new call use the same distance as this fit."""
        return self

    # For stored results.

    def could_encode(self, rows: Rows, n_columns: int) -> bool:
        """Whether rows from a file have the form that `encode` gives."""
        values = rows.values if isinstance(rows, Sparse) else rows
        return (
            rows.shape[1] == n_columns
            and values.dtype in (np.float32, np.float64)
            and (self.takes_missing or bool(np.isfinite(values).all()))
        )

    def _check_schema(self, schema: Schema) -> None:
        """Raise ValueError if a loaded schema is not one that `learn_columns` could give."""
        require(schema.place is None, "no such columns")

    @classmethod
    def _from_old_schema(cls, fields: dict[str, Any]) -> BaseMetric:
        """Build the metric from the fields of a schema that was stored in format 1 or 2."""
        return cls()


Metric: TypeAlias = str | BaseMetric | Callable[[Any, Any], float] | None


def metric_keywords() -> list[str]:
    return list(_BY_KEYWORD)


def metric_class(name: str) -> Any:
    require(name in _BY_NAME, f"the metric {name!r} is unknown")
    return _BY_NAME[name]


@functools.cache
def _by_keyword(keyword: str) -> BaseMetric:
    if keyword == "haversine":  # elsewhere it means radians
        raise ValueError("pass metric=ct.Haversine(), which takes degrees and gives km")
    return _BY_KEYWORD[one_of("metric", keyword, _BY_KEYWORD)]()


def as_metric(option: Any) -> BaseMetric:
    """The record for a value of ``metric=``."""
    if isinstance(option, BaseMetric):
        return option.simplest()
    if option is None or isinstance(option, str):
        return _by_keyword("euclidean" if option is None else option)
    if isinstance(option, type) and issubclass(option, BaseMetric):
        raise TypeError(f"metric must be an instance: pass {option.__name__}()")
    if not callable(option):
        raise TypeError(
            f"metric must be a name, a metric object or a function of two rows, not {option!r}"
        )
    return metric_class("function")(option)
