"""Reads a table again as a fit read it, so that the fit is scored by its own distances."""

from __future__ import annotations

from typing import Any

from ..._describing.columns import fitted_columns
from ..._input import Data, Options, Schema, as_metric, prepare
from ..._input.names_and_weights import split_weights
from ..._metrics import Euclidean


def prepare_like(schema: Schema | None, X: Any, options: Options, *, lenient: bool) -> Data:
    """As `prepare`, with the columns of a fit, and its metric and scale unless they are given.

    With `lenient`, rows with missing values are dropped if the metric cannot take them.
    """
    X, sample_weight = split_weights(X, options.sample_weight)
    X, options = options_like(schema, X, options._replace(sample_weight=sample_weight), lenient)
    return prepare(X, options)


def options_like(
    schema: Schema | None, X: Any, options: Options, lenient: bool
) -> tuple[Any, Options]:
    """The fitted columns of X, and the options that `prepare_like` passes to `prepare`."""
    if schema is not None and not as_metric(options.metric).is_precomputed:
        X, options = _with_fit(schema, X, options)
    if lenient and not as_metric(options.metric).takes_missing:
        options = options._replace(missing="drop")
    return X, options


def _with_fit(schema: Schema, X: Any, options: Options) -> tuple[Any, Options]:
    metric, scale, missing, names = options.metric, options.scale, options.missing, options.names
    fit_scale: Any = schema.scaling.method if schema.scaling and schema.metric.takes_scale else None
    if (fitted := fitted_columns(schema, X)) is None:
        if metric is None and (
            not isinstance(schema.metric, Euclidean) or (fit_scale and not scale)
        ):
            raise ValueError(
                f"X lacks the columns of the fit, so its metric ({schema.metric.name}) and scale "
                f"({fit_scale}) cannot apply. Pass the table that was fitted, or say what you mean "
                "with metric= and scale="
            )
        return X, options

    if metric is None:
        metric = schema.metric.for_refit(schema)
    if not scale:  # it is learnt afresh, so it does no harm to a table that is already scaled
        scale = fit_scale if as_metric(metric).takes_scale else None
    if schema.metric.takes_missing and schema.missing == "drop":
        missing = "drop"
    if fitted is not X:  # a column of names is no longer there
        names = None
    return fitted, options._replace(metric=metric, scale=scale, missing=missing, names=names)
