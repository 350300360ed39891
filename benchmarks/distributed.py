"""k-means on two local Dask workers. Run on demand: python -m benchmarks.distributed --help."""

from __future__ import annotations

import argparse
import contextlib
import pickle
import tempfile
import time
from collections.abc import Callable, Iterator
from typing import Any

import dask.array as da
import numpy as np
from distributed import Client, LocalCluster, get_task_stream, wait

import coterie as ct
import coterie.dask

D, K, WORKERS = 16, 50, 2


def block(rows: int, number: int) -> Any:
    """Gaussians of deviation 1 that overlap, around centres that all the blocks share."""
    rng, centers = np.random.default_rng(number + 1), np.random.default_rng(0).normal(0, 1, (K, D))
    values = rng.standard_normal((rows, D))
    values += centers[rng.integers(K, size=rows)]
    return values


def generated(n: int, rows: int) -> da.Array:
    chunks = (rows,) * (n // rows), (D,)
    return da.map_blocks(lambda block_id: block(rows, block_id[0]), chunks=chunks, dtype=float)


@contextlib.contextmanager
def cluster(memory_limit: int | str = "auto") -> Iterator[Client]:
    options = {"host": "127.0.0.1", "dashboard_address": None, "memory_limit": memory_limit}
    options["scheduler_kwargs"] = {"dashboard_address": "127.0.0.1:0", "dashboard": False}
    with (
        LocalCluster(n_workers=WORKERS, threads_per_worker=1, **options) as workers,
        Client(workers) as client,
    ):
        coterie.dask.kmeans(generated(200, 50), 2, max_iter=1)  # the workers import
        yield client


def timed(name: str, call: Callable[[], Any]) -> Any:
    start = time.perf_counter()
    result = call()
    print(f"{name:<30}{time.perf_counter() - start:8.2f} s", flush=True)
    return result


def race(n: int, rows: int, iterations: int, peer: bool) -> None:
    """From the same start, with the rows already in memory, up to and including the labels."""
    options = {"init": block(rows, 0)[:K], "max_iter": iterations, "tol": 0}
    with cluster():
        X = generated(n, rows).persist()
        wait(X)

        def ours() -> Any:
            result = coterie.dask.kmeans(X, K, **options)
            wait(result.labels.persist())
            return result

        result = timed("coterie.dask.kmeans", ours)
        if peer:
            from dask_ml.cluster import KMeans

            KMeans(2, init=options["init"][:2], max_iter=1).fit(generated(200, 50))  # compiles
            theirs = KMeans(K, **options)
            timed("dask_ml.cluster.KMeans", lambda: wait(theirs.fit(X).labels_.persist()))
            print("its centres differ by", np.abs(theirs.cluster_centers_ - result.centers).max())
        labels, X = result.labels.compute(), X.compute()
    local = timed("coterie.kmeans", lambda: ct.kmeans(X, K, threads=WORKERS, **options))
    print(result.n_iter, "iterations;", np.count_nonzero(labels != local.labels), "labels differ")


def beyond_memory(n: int, rows: int, iterations: int) -> None:
    """A Zarr array of three times the workers' summed memory limit."""
    X = generated(n, rows)
    with tempfile.TemporaryDirectory() as folder:
        X.to_zarr(folder, compressors=None)
        with cluster(limit := X.nbytes // 3 // WORKERS) as client:
            print(f"{X.nbytes / 1e9:.2f} GB of rows; {WORKERS} workers of {limit / 1e6:.0f} MB")
            workers, X = set(client.nthreads()), da.from_zarr(folder)
            fit = timed("fit", lambda: coterie.dask.kmeans(X, K, seed=0, max_iter=iterations))
            sizes = timed("labels", lambda: da.bincount(fit.labels, minlength=K).compute())
            assert (sizes == fit.sizes).all()
            print("workers lost:", len(workers - set(client.nthreads())))


def overhead(n: int, rows: int, iterations: int) -> None:
    """What one iteration adds. With small blocks, its time is that of scheduling."""
    start, moments = block(rows, 0)[:K], []
    with cluster(), get_task_stream() as stream:

        def note(report: ct.Progress) -> None:
            moments.append(time.time())

        coterie.dask.kmeans(generated(n, rows), K, init=start, max_iter=iterations, progress=note)
    first, last, count = moments[0], moments[-1], len(moments) - 1
    tasks = sum(first < task["startstops"][-1]["stop"] < last for task in stream.data)
    tally = coterie.dask.kmeans_step(start, start)
    print(f"{n // rows} blocks: {tasks / count:.0f} tasks and {(last - first) / count:.3f} s")
    print(f"a block gets {start.nbytes:,} bytes and returns {len(pickle.dumps(tally)):,}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["race", "beyond-memory", "overhead"])
    parser.add_argument("--rows", type=int, default=20_000_000)
    parser.add_argument("--block", type=int, default=1_000_000, help="rows in a block")
    parser.add_argument("--iterations", type=int, default=10)
    parser.add_argument("--no-peer", action="store_true", help="leave dask-ml out of the race")
    given = parser.parse_args()
    shape = given.rows, given.block, given.iterations
    if given.what == "race":
        race(*shape, not given.no_peer)
    else:
        (overhead if given.what == "overhead" else beyond_memory)(*shape)
