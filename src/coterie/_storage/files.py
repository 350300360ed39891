"""A result's state in an .npz file."""

from __future__ import annotations

import os
import shutil
import zipfile
import zlib
from collections.abc import Callable
from contextlib import nullcontext
from pathlib import Path
from typing import IO, Any, TypeAlias

import numpy as np

from .record import Record
from .state import NewerFormatError, check_version, restore, to_state

File: TypeAlias = str | os.PathLike[str] | IO[bytes]

_VERSION, _TEXT = "coterie_format", "coterie_result"

# What NumPy, zipfile, json and the constructors of stored values raise on bad bytes.
_DAMAGE_ERRORS = (
    ArithmeticError,
    AttributeError,
    EOFError,
    LookupError,
    OSError,
    RuntimeError,
    TypeError,
    ValueError,
    zipfile.BadZipFile,
    zlib.error,
)


def save(result: Record, path: File) -> None:
    state = to_state(result, keep_metric=False)
    if state.objects:
        value = state.objects[0]
        raise TypeError(
            f"a file cannot hold {value!r:.60} (type {type(value).__name__}). Give names and "
            "categories as text, numbers or times, compute any lazy array, or use pickle"
        )
    members: dict[str, Any] = {
        _VERSION: state.version,
        _TEXT: np.frombuffer(state.text.encode(), np.uint8),
        **state.arrays,
    }
    if not isinstance(path, str | os.PathLike):
        np.savez(path, **members)
    elif Path(path).exists() and not Path(path).is_file():  # a pipe or a device must stay one
        with Path(path).open("wb") as file:
            np.savez(file, **members)
    else:
        _replace_file(path, members)


def _replace_file(path: str | os.PathLike[str], members: dict[str, Any]) -> None:
    """Write beside the file and then rename, so that a failure leaves the old file whole."""
    target = Path(path).resolve()
    temporary = target.with_name(f".{os.urandom(8).hex()}.npz")
    try:
        with temporary.open("xb") as file:
            if target.exists():
                shutil.copymode(target, temporary)
            np.savez(file, **members)
            file.flush()
            os.fsync(file.fileno())
        temporary.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror or str(error), os.fspath(path)) from error
    finally:
        temporary.unlink(missing_ok=True)


def load(path: File, *, metric: Callable[[Any, Any], float] | None = None) -> Any:
    """Open what ``result.save(path)`` wrote.

    Parameters
    ----------
    path : str, path or binary file object
        The file. It holds no pickle, and nothing in it is run.
    metric : function, optional
        If the fit's metric was a function, which a file cannot hold, `predict` needs it again.

    Returns
    -------
    result
        Of the type that was saved, with its scaling, categories and names.

    Raises
    ------
    ValueError
        If the file is truncated, foreign, inconsistent, or of a newer format.

    Notes
    -----
    Time and memory are linear in the file's size.

    Examples
    --------
    >>> import coterie as ct
    >>> ct.kmeans([[0], [1], [8], [9]], 2, init=[[0], [9]]).save("fit.npz")
    >>> ct.load("fit.npz").predict([[7]])
    array([1])
    """
    with (
        Path(path).open("rb") if isinstance(path, str | os.PathLike) else nullcontext(path) as file
    ):
        try:
            with np.lib.npyio.NpzFile(file, allow_pickle=False) as members:
                if _VERSION not in members:
                    raise ValueError(f"it has no member {_VERSION!r}")
                check_version(version := int(members[_VERSION].item()))
                result = restore(version, members[_TEXT].tobytes().decode(), members, [], metric)
            if not hasattr(result, "save"):
                raise ValueError(f"it holds a {type(result).__name__}")
        except NewerFormatError as error:
            raise ValueError(f"{path}: {error}") from None
        except _DAMAGE_ERRORS as error:
            raise ValueError(
                f"{path} is not a result that coterie saved, or it is damaged: {error}"
            ) from error
    return result
