"""What differs between pandas, Polars and Arrow: taking a column out, and putting columns in."""

from __future__ import annotations

import functools
import importlib
import sys
from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .columns import Column, ColumnType, column_from_codes, column_from_items, read_column
from .floats import MAX_EXACT_INTEGER

_WIDEN_TO_FLOAT64 = {"float64", *(f"{u}int{bits}" for u in ("", "u") for bits in (8, 16, 32, 64))}
_MAX_SHORT_ROWS = 1000  # up to this many, Python lists are faster than a query


def is_pandas(X: Any) -> bool:
    pandas = sys.modules.get("pandas")
    return pandas is not None and isinstance(X, (pandas.DataFrame, pandas.Series))


def pandas_names(frame: Any) -> list[Hashable]:
    """The column names. If pandas keeps them in Arrow, this is much faster than `tolist`."""
    names = frame.columns
    if getattr(names.dtype, "storage", None) == "pyarrow":
        return names.array.__arrow_array__().to_numpy().tolist()
    return names.tolist()


def one_row(X: Any) -> tuple[list[Hashable], NDArray[Any]] | None:
    """The names and the 1 x d cells of a dict or a frame of one row, in a few microseconds."""
    if is_pandas(X):
        return (pandas_names(X), X.to_numpy()) if X.ndim == 2 and len(X) == 1 else None
    is_dict = type(X) is dict
    if not (is_dict or (hasattr(X, "row") and getattr(X, "height", None) == 1)):  # as in Polars
        return None
    names, cells = (list(X), list(X.values())) if is_dict else (X.columns, X.row(0))
    if set(map(type, cells)) != {float}:
        return names, np.fromiter(cells, object, len(cells))[np.newaxis]
    return names, np.array([cells]) if is_dict else X.to_numpy()  # which keeps float32


def numeric_array(frame: Any) -> NDArray[Any] | None:
    """A pandas or narwhals frame as one numeric array. None if that is lossy or slow."""
    if is_pandas(frame):
        dtypes = set(frame.dtypes.to_numpy().tolist())
        if not all(isinstance(dtype, np.dtype) for dtype in dtypes):
            return None
    else:
        dtypes = set(frame.schema.dtypes())
    names = {str(dtype).lower() for dtype in dtypes}
    is_uniform = len(names) == 1 and names <= {"float32", *_WIDEN_TO_FLOAT64}
    if not (is_uniform or (names <= _WIDEN_TO_FLOAT64 and len(frame) <= _MAX_SHORT_ROWS)):
        return None
    array = frame.to_numpy()
    if array.dtype.kind == "f" and not names <= {"float32", "float64"}:  # integers became floats
        return None if (np.abs(array) >= MAX_EXACT_INTEGER).any() else array
    return array if array.dtype.kind in "iuf" else None


def vectors_as_rows(series: Any) -> NDArray[Any] | None:
    """A Polars or Arrow series of full lists of one length, as rows that share its memory."""
    import narwhals.stable.v2 as nw

    dtype = series.dtype
    if dtype not in (nw.List, nw.Array) or not dtype.inner.is_numeric() or series.null_count():
        return None
    native = series.to_native()
    if series.implementation.is_pyarrow():
        lists = native.chunk(0) if native.num_chunks == 1 else native.combine_chunks()
        lengths = lists.value_lengths().to_numpy()
        values = lists.flatten().to_numpy(zero_copy_only=False)
    elif dtype == nw.Array:
        return native.to_numpy()
    else:
        lengths, values = series.list.len().to_numpy(), native.explode().to_numpy()
    is_regular = len(lengths) and lengths.min() == lengths.max() > 0
    return values.reshape(len(lengths), -1) if is_regular else None


def pandas_column(series: Any, label: str) -> Column:
    dtype = series.dtype
    if isinstance(dtype, np.dtype):
        return read_column(series.to_numpy(), label, _plain_type(dtype))
    type_ = _plain_type(str(dtype))
    if dtype.name == "category":
        type_ = replace(type_, category=True, ordered=bool(dtype.ordered))
        return column_from_codes(series.array.codes, dtype.categories.tolist(), label, type_)
    if hasattr(dtype, "pyarrow_dtype"):
        column = _arrow_column(series.array.__arrow_array__(), label)
        name = "category" if column.type.category else type_.name
        return replace(column, type=replace(column.type, name=name))
    if dtype.type is str:
        codes, levels = series.array.factorize()
        return column_from_codes(codes, levels.tolist(), label, type_)
    if hasattr(dtype, "tz"):
        in_utc = series.dt.tz_convert(None).to_numpy()
        return read_column(in_utc, label, replace(type_, zone=str(dtype.tz)))
    if hasattr(dtype, "freq"):  # periods
        return read_column(series.dt.to_timestamp().to_numpy(), label, type_)
    if hasattr(dtype, "numpy_dtype"):  # nullable numbers and flags
        values = series.array.to_numpy(dtype.numpy_dtype, na_value=0)
        if (is_missing := series.array.isna()).any():
            values = np.ma.array(values, mask=is_missing)
        return read_column(values, label, type_)
    return read_column(np.asarray(series), label, type_)


@functools.lru_cache
def _plain_type(dtype: object) -> ColumnType:
    return ColumnType(str(dtype))


def narwhals_column(series: Any, label: str) -> Column:
    import narwhals.stable.v2 as nw

    if series.implementation.is_pyarrow():
        return _arrow_column(series.to_native(), label)
    dtype = series.dtype
    if dtype.is_float():
        return Column(label, series.to_numpy(), None, _plain_type(type(dtype).__name__))
    if dtype not in (nw.String, nw.Categorical, nw.Enum):
        return _plain_column(series, label)
    type_ = ColumnType(type(dtype).__name__, dtype != nw.String, dtype == nw.Enum)
    if len(series) <= _MAX_SHORT_ROWS and not type_.ordered:
        return column_from_items(series.to_list(), label, type_)
    text = series.cast(nw.String).fill_null("")
    levels = text.unique(maintain_order=True).to_list()
    if type_.ordered:
        levels = list(dict.fromkeys([*dtype.categories, ""]))
    codes = text.replace_strict(levels, list(range(len(levels))), return_dtype=nw.Int64)
    return column_from_codes(np.asarray(codes.to_numpy(), np.intp), levels, label, type_)


def _arrow_column(chunks: Any, label: str) -> Column:
    import narwhals.stable.v2 as nw

    if hasattr(chunks.type, "ordered"):  # a dictionary type
        type_ = ColumnType("Categorical", True, chunks.type.ordered)
    elif "string" in str(chunks.type) and not chunks.type.num_fields:
        type_, chunks = ColumnType("String"), chunks.dictionary_encode()
    else:
        return _plain_column(nw.from_native(chunks, series_only=True), label)
    coded = chunks.combine_chunks()
    codes = coded.indices.cast("int64").fill_null(-1).to_numpy()
    return column_from_codes(codes, coded.dictionary.to_pylist(), label, type_)


def _plain_column(series: Any, label: str) -> Column:
    import narwhals.stable.v2 as nw

    dtype = series.dtype
    type_ = ColumnType(type(dtype).__name__, zone=getattr(dtype, "time_zone", None))
    if type_.zone:
        series = series.dt.convert_time_zone("UTC").dt.replace_time_zone(None)
    is_simple = dtype.is_numeric() or dtype in (nw.Boolean, nw.Date, nw.Datetime, nw.Duration)
    if not is_simple or dtype in (nw.Int128, nw.UInt128, nw.Decimal):  # NumPy has no such type
        return read_column(np.fromiter(series.to_list(), object), label, type_)
    if (dtype.is_integer() or dtype == nw.Boolean) and series.null_count():
        filled = series.fill_null(False if dtype == nw.Boolean else 0).to_numpy()
        return read_column(np.ma.array(filled, mask=series.is_null().to_numpy()), label, type_)
    return read_column(series.to_numpy(), label, type_)


def make_table(library: str, names: Sequence[Hashable], columns: Sequence[Column]) -> Any:
    """A frame of the library, with each column in its own type; or a NumPy array."""
    is_plain = [column.levels is None and not column.type.time for column in columns]
    if library == "numpy":
        return np.column_stack(
            [c.values for c in columns] if all(is_plain) else [c.objects() for c in columns]
        )
    module = importlib.import_module(library)
    if library == "pandas":
        return _pandas_frame(module, columns).set_axis(module.Index(names), axis=1)
    series = {
        name: column.values if plain else _native_series(module, column)
        for name, column, plain in zip(names, columns, is_plain, strict=True)
    }
    return module.table(series) if library == "pyarrow" else module.DataFrame(series)


def _pandas_frame(pandas: Any, columns: Sequence[Column]) -> Any:
    """The floats go in as one block, which is much faster than a column at a time."""
    floats, others = {}, {}
    for j, column in enumerate(columns):
        if column.levels is None and column.values.dtype == float:
            floats[j] = column.values
        else:
            others[j] = _pandas_series(pandas, column)
    parts = [pandas.DataFrame(others)] if others else []
    if floats:
        parts.append(pandas.DataFrame(np.transpose([*floats.values()]), columns=[*floats]))
    return pandas.concat(parts, axis=1).sort_index(axis=1)


def _pandas_series(pandas: Any, column: Column) -> Any:
    type_ = column.type
    if column.levels is None:
        series = pandas.Series(column.values)
        return series.dt.tz_localize("UTC").dt.tz_convert(type_.zone) if type_.zone else series
    if type_.category:
        coded = pandas.Categorical.from_codes(column.values, list(column.levels), type_.ordered)
        return pandas.Series(coded)
    if type_.time or type_.name == "object" or (column.values < 0).any():
        return pandas.Series(column.objects(), dtype=object)
    return pandas.array(column.objects(), _pandas_type(type_.name))


@functools.lru_cache
def _pandas_type(name: str) -> Any:
    return sys.modules["pandas"].api.types.pandas_dtype(name)


def _native_series(library: Any, column: Column) -> Any:
    import narwhals.stable.v2 as nw

    type_ = column.type
    if type_.category and library.__name__ == "pyarrow":
        codes = library.array(column.values, "int32", mask=column.values < 0)
        return library.DictionaryArray.from_arrays(codes, column.levels, ordered=type_.ordered)
    values: NDArray[Any] | list[Any] = column.values
    dtype = None
    if column.levels is not None:
        values = column.objects().tolist()
        if type_.name == "Enum":
            dtype = nw.Enum(column.levels)
        elif type_.category or type_.name.startswith(("Int", "UInt", "Float", "String")):
            dtype = getattr(nw, type_.name)()
    series = nw.new_series("", values, dtype, backend=library)
    if type_.zone:
        series = series.dt.replace_time_zone("UTC").dt.convert_time_zone(type_.zone)
    return series.to_native()
