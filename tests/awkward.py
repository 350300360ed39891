"""Generated input of awkward shapes, types and values, and its distances by the definitions."""

import contextlib
import dis

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
from scipy import sparse


def _one_replaced(rng, X, value):
    X.flat[rng.integers(X.size)] = value
    return X


# Each takes a generator and normal noise. The first group must never be refused.
ORDINARY = {
    "noise": lambda rng, X: X,
    "lattice": lambda rng, X: X.round(),
    "flags": lambda rng, X: X > 0.5,
    "constant": lambda rng, X: np.full_like(X, 0.1),
    "zero": lambda rng, X: X * 0.0,
    "copies": lambda rng, X: X[rng.integers(1 + len(X) // 6, size=len(X))],
    "parallel": lambda rng, X: X[rng.integers(min(3, len(X)), size=len(X))] * X[:, :1].round(),
    "constant column": lambda rng, X: np.where(np.arange(X.shape[1]), X, 7.3),
    "offset": lambda rng, X: 1.7e9 + (3 * X).round(),
    "timestamps": lambda rng, X: 1.7e15 + (3 * X).round(),
    "small": lambda rng, X: X * 1e-9,
    "outlier": lambda rng, X: _one_replaced(rng, X, 1e12),
    "uneven columns": lambda rng, X: X * 10.0 ** rng.integers(-6, 7, X.shape[1]),
    "uint8": lambda rng, X: rng.integers(256, size=X.shape, dtype=np.uint8),
    "int8": lambda rng, X: rng.choice(np.array([-128, 0, 127], np.int8), X.shape),
    "int64": lambda rng, X: (X * 1e12).astype(np.int64),
    "float16": lambda rng, X: (X * 1e3).astype(np.float16),
}
EXTREME = {
    "tiny": lambda rng, X: X * 10.0 ** -rng.choice([20, 30, 42, 70, 135, 160, 200, 300, 320]),
    "huge": lambda rng, X: X * 10.0 ** rng.choice([18, 25, 37, 100, 139, 153, 200, 279, 307]),
    "huge outlier": lambda rng, X: _one_replaced(rng, X, 10.0 ** rng.choice([30, 38, 130, 250])),
    "tiny entry": lambda rng, X: _one_replaced(rng, X.round(), 10.0 ** -rng.choice([40, 130])),
    "missing": lambda rng, X: _one_replaced(rng, X, np.nan),
    "infinite": lambda rng, X: _one_replaced(rng, X, rng.choice([np.inf, -np.inf])),
}


def _read_only(X):
    X = X.copy()
    X.setflags(write=False)
    return X


def _unaligned(X):
    return np.frombuffer(b"." + X.tobytes(), X.dtype, offset=1).reshape(X.shape)


def _named(X):
    X = X.astype(float) if X.dtype == np.float16 else X
    return {f"c{j}": np.ascontiguousarray(column) for j, column in enumerate(X.T)}


def _for_scipy(X):
    return X.astype(float) if X.dtype == np.float16 else X


FORMS = {
    "read-only": _read_only,
    "Fortran": np.asfortranarray,
    "strided": lambda X: np.repeat(X[::-1], 2, axis=1)[::-1, ::2],
    "swapped": lambda X: X.astype(X.dtype.newbyteorder()),
    "unaligned": _unaligned,
    "masked": lambda X: np.ma.array(X, mask=X != X),
    "list": np.ndarray.tolist,
    "pandas": lambda X: pd.DataFrame(_named(X)),
    "polars": lambda X: pl.DataFrame(_named(X)),
    "arrow": lambda X: pa.table(_named(X)),
    "csr": lambda X: sparse.csr_array(_for_scipy(X)),
    "coo": lambda X: sparse.coo_matrix(_for_scipy(X)),
}


def draw(rng, kinds):
    """An array, and the name of its kind of values."""
    n, d = rng.choice([1, 2, 3, 5, 9, 17, 33, 70, 190]), rng.choice([1, 2, 3, 5, 9, 33])
    kind = pick(rng, kinds)
    with np.errstate(over="ignore"):
        X = kinds[kind](rng, rng.standard_normal((n, d)))
        return X.astype(np.float32) if X.dtype == float and rng.random() < 0.35 else X, kind


def pick(rng, choices):
    return list(choices)[rng.integers(len(choices))]


def _directions(X):
    largest = np.abs(X).max(axis=1, keepdims=True)
    X = X / np.where(largest > 0, largest, 1)
    return X / np.where(largest > 0, np.linalg.norm(X, axis=1, keepdims=True), 1)


@np.errstate(all="ignore")
def distances(X, metric, Y=None):
    """From each row of X to each row of Y."""
    X, Y = (np.asarray(rows, float) for rows in (X, X if Y is None else Y))
    if metric == "correlation":
        X, Y = (np.ldexp(r, -np.frexp(np.abs(r).max(axis=1, keepdims=True))[1]) for r in (X, Y))
        X, Y = (rows - rows[:, :1] for rows in (X, Y))
        X, Y = (rows - rows.mean(axis=1, keepdims=True) for rows in (X, Y))
    if metric in ("cosine", "correlation"):
        one_is_zero = X.any(axis=1)[:, np.newaxis] != Y.any(axis=1)
        halves = distances(_directions(X), "sqeuclidean", _directions(Y)) / 2
        return np.where(one_is_zero, 1, halves)
    x = X[:, np.newaxis]
    gaps, either = np.abs(x - Y), (x != 0) | (Y != 0)
    return {
        "euclidean": lambda: np.hypot.reduce(gaps, axis=2),
        "sqeuclidean": lambda: (gaps**2).sum(axis=2),
        "manhattan": lambda: gaps.sum(axis=2),
        "chebyshev": lambda: gaps.max(axis=2),
        "hamming": lambda: (x != Y).mean(axis=2),
        "jaccard": lambda: ((x != 0) != (Y != 0)).sum(axis=2) / either.sum(axis=2).clip(1),
        "gower": lambda: np.nan_to_num(gaps / np.ptp(X, axis=0)).mean(axis=2),
    }[metric]()


def is_deliberate(error):
    """Whether a `raise` in the package made it, and not a slip inside NumPy or Python."""
    last = error.__traceback__
    while last.tb_next:
        last = last.tb_next
    frame = last.tb_frame
    if frame.f_code.co_filename.endswith((".pxi", ".pyx")):
        return "_native" in frame.f_code.co_filename
    is_raise = dis.opname[frame.f_code.co_code[last.tb_lasti]] == "RAISE_VARARGS"
    return is_raise and frame.f_globals["__name__"].startswith("coterie")


@contextlib.contextmanager
def may_refuse():
    try:
        yield
    except (ValueError, TypeError, MemoryError) as error:
        if not is_deliberate(error):
            raise
