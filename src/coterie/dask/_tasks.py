"""The few shapes of task graph that the methods need. Every task is a pure function."""

from __future__ import annotations

import dataclasses
import functools
import math
import operator
import uuid
from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeAlias

import dask
import dask.array as da
import numpy as np
from dask.highlevelgraph import HighLevelGraph
from dask.utils import funcname
from numpy.typing import DTypeLike

from .._core.checks import whole_number
from .._core.machine import fits_in_memory

Task: TypeAlias = Any  # a dask.delayed value

FAN_IN = 32
FAN_OUT = 16
_MAX_PERSISTED = 0.3  # of memory. The input may take as much again, and Dask spills above 0.6


def task(function: Callable[..., Any], *inputs: Task | None, **constants: Any) -> Task:
    """A delayed call. `constants` are bound to the function, where Dask does not inspect them."""
    name = f"{funcname(function).strip('_')}-{uuid.uuid4().hex}"
    bound = dask.delayed(functools.partial(_run, function, constants), name=name, traverse=False)
    return bound(*inputs, dask_key_name=name)


def _run(function: Callable[..., Any], constants: dict[str, Any], *inputs: Any) -> Any:
    return function(*realigned(inputs), **realigned(constants))


def realigned(value: Any) -> Any:
    """The value, with a copy of any array that deserialisation left unaligned, as C needs.

    Containers are copied and never changed, because other tasks may be reading them.
    """
    if isinstance(value, np.ndarray):
        return value if value.flags.aligned else value.copy()
    if isinstance(value, tuple | list):
        items = list(map(realigned, value))
        is_same = all(map(operator.is_, items, value))
        return value if is_same else getattr(value, "_make", type(value))(items)
    if isinstance(value, dict):  # a schema's coding may be long, and has no arrays
        changed = {key: realigned(item) for key, item in value.copy().items() if key != "coding"}
        return value if all(changed[key] is value[key] for key in changed) else value | changed
    if isinstance(value, functools.partial):
        return functools.partial(value.func, *value.args, **realigned(value.keywords))
    is_ours = dataclasses.is_dataclass(value) and type(value).__module__.startswith("coterie.")
    if is_ours and (state := realigned(vars(value))) is not vars(value):
        value = object.__new__(type(value))
        vars(value).update(state)
    return value


def broadcast(value: Any) -> Task:
    """A value that many tasks read, and that travels to each worker once."""
    return task(_identity, value=value)


def _identity(value: Any) -> Any:
    return value


def tree_reduce(parts: Sequence[Task], merge: Callable[[Any, Any], Any] = operator.add) -> Any:
    """Compute the parts, and merge them in their order in a tree of tasks on the workers."""
    while len(parts) > 1:
        groups = (parts[first : first + FAN_IN] for first in range(0, len(parts), FAN_IN))
        parts = [task(_merge, *group, merge=merge) for group in groups]
    return compute(parts[0])


def _merge(*parts: Any, merge: Callable[[Any, Any], Any]) -> Any:
    return functools.reduce(merge, parts)


def shuffle(senders: Sequence[Task], n_receivers: int) -> list[Task]:
    """An all-to-all exchange. Each sender's list has one message for each receiver.

    Returns a task for each receiver, which gives its messages in the senders' order. A task for
    each pair would overload the scheduler, so large shuffles go through stages of relays, each of
    which has at most FAN_OUT inputs.
    """
    return _deliver([task(_batched, sender) for sender in senders], n_receivers)


def _batched(messages: Sequence[Any]) -> list[list[Any]]:
    return [[message] for message in messages]


def _deliver(senders: Sequence[Task], n_receivers: int) -> list[Task]:
    """As `shuffle`, where each sender has a list of messages for each receiver."""
    if min(len(senders), n_receivers) <= FAN_OUT:
        shares = ([task(_item, sender, at=j) for sender in senders] for j in range(n_receivers))
        return [task(_joined, *batches) for batches in shares]
    received, step = [], math.ceil(n_receivers / FAN_OUT)
    for first in range(0, n_receivers, step):
        ranges = [task(_item, sender, at=slice(first, first + step)) for sender in senders]
        groups = (ranges[i : i + FAN_OUT] for i in range(0, len(senders), FAN_OUT))
        relays = [task(_each_joined, *group) for group in groups]
        received += _deliver(relays, min(step, n_receivers - first))
    return received


def _joined(*batches: list[Any]) -> list[Any]:
    return [message for batch in batches for message in batch]


def _each_joined(*shares: list[list[Any]]) -> list[list[Any]]:
    return list(map(_joined, *shares))


def _item(parts: Sequence[Any], at: int | slice) -> Any:
    return parts[at]


def unzip(pairs: Sequence[Task]) -> tuple[list[Task], list[Task]]:
    """From tasks that give pairs, tasks for their first items and tasks for their second."""
    return [task(_item, pair, at=0) for pair in pairs], [task(_item, pair, at=1) for pair in pairs]


def add_each(a: Sequence[Any], b: Sequence[Any]) -> tuple[Any, ...]:
    return tuple(map(operator.add, a, b))


def compute(value: Task) -> Any:
    return realigned(value.compute(optimize_graph=False))


def gather(parts: Iterable[Task]) -> list[Any]:
    return list(compute(task(_listed, *parts)))


def _listed(*parts: Any) -> tuple[Any, ...]:
    return parts


def _client() -> Any:
    """The `dask.distributed` client that runs the tasks, or None for a local scheduler."""
    owner = getattr(dask.base.get_scheduler(), "__self__", None)
    return owner if hasattr(owner, "scheduler_info") else None


def persist(parts: Iterable[Task]) -> list[Task]:
    if client := _client():  # `dask.persist` of 2025.5 gathers them for a non-default client
        return client.persist(list(parts), optimize_graph=False)
    return list(dask.persist(*parts, optimize_graph=False))


def can_persist(n_bytes: float) -> bool:
    """Whether so many bytes can be kept in the workers' memory, or else in this machine's."""
    if client := _client():
        workers = client.scheduler_info(n_workers=-1)["workers"]
        limits = [worker["memory_limit"] for worker in workers.values()]
        if limits and all(limits):
            return n_bytes <= _MAX_PERSISTED * sum(limits)
    return fits_in_memory(int(n_bytes / _MAX_PERSISTED))


def lazy_array(
    parts: Sequence[Task], lengths: Sequence[float], dtype: DTypeLike, width: int | None = None
) -> da.Array:
    """A Dask array from a task for each chunk of rows. An unknown length is NaN."""
    name = f"rows-{uuid.uuid4().hex}"
    keys: list[tuple[Any, ...]]
    if width is None:
        chunks, keys = [tuple(lengths)], [(name, i) for i in range(len(parts))]
    else:
        chunks, keys = [tuple(lengths), (width,)], [(name, i, 0) for i in range(len(parts))]
    layer = {key: (_identity, part.key) for key, part in zip(keys, parts, strict=True)}
    graph = HighLevelGraph.from_collections(name, layer, dependencies=parts)
    return da.Array(graph, name, tuple(chunks), dtype=dtype)


def task_threads(threads: int | None) -> int:
    """The `threads` keyword. Dask runs several tasks at once, so each gets one by default."""
    return 1 if threads is None else whole_number("threads", threads, 1)
