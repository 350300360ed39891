"""Threads, forks, Ctrl-C and a cap on memory, for every function."""

import os
import signal
import subprocess
import sys
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from methods import CLUSTERINGS, METHODS, each, numbers
from support import ROOT, assert_interruptible, assert_same_on_any_threads, blobs

import coterie as ct
from coterie._metrics import Euclidean

X = blobs(700, 24, 5)  # enough work to start threads


@each()
def test_every_field_has_the_same_bits_on_any_threads(method):
    is_linear = method.func in (ct.kmeans, ct.bisecting_kmeans, ct.fuzzy_cmeans, ct.kprototypes)
    rows = blobs(12_000, 24, 4) if is_linear else X
    options = {"sample_weight": np.abs(rows[:, 0])} if method.takes("sample_weight") else {}
    assert_same_on_any_threads(
        lambda t: numbers(method(rows, threads=t, scale="zscore", **options))
    )


def test_many_python_threads_at_once():
    methods = list(METHODS.values())
    expected = [numbers(method(X)) for method in methods]
    with ThreadPoolExecutor(8) as pool:
        found = list(pool.map(lambda method: numbers(method(X, threads=3)), methods * 2))
    np.testing.assert_equal(found, expected * 2)


@each(CLUSTERINGS)
def test_many_python_threads_share_a_result(method):
    result = method(X)  # its first predictions build whatever it caches
    with ThreadPoolExecutor(8) as pool:
        for labels in pool.map(lambda _: result.predict(X, threads=2), range(16)):
            np.testing.assert_array_equal(labels, result.labels)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_fork_while_another_thread_computes():
    expected = [numbers(method(X, threads=2)) for method in METHODS.values()]
    with ThreadPoolExecutor(1) as pool, warnings.catch_warnings(action="ignore"):
        busy = pool.submit(ct.kmeans, X, 50, n_init=10, threads=2)
        if (child := os.fork()) == 0:
            try:
                signal.signal(signal.SIGALRM, signal.SIG_DFL)
                signal.alarm(300)  # a deadlock must fail the test, not hang it
                np.testing.assert_equal(
                    [numbers(method(X, threads=2)) for method in METHODS.values()], expected
                )
                os._exit(0)
            finally:
                os._exit(1)
        assert busy.result().n_clusters == 50
    assert os.waitpid(child, 0)[1] == 0


def test_a_call_does_not_wait_for_another_threads_input(monkeypatch):
    """If it did, a child that is forked meanwhile would wait for ever."""
    entered, released = threading.Event(), threading.Event()

    make_space = Euclidean.space

    def held_up(metric, data):
        if threading.current_thread() is not threading.main_thread():
            entered.set()
            assert released.wait(60)
        return make_space(metric, data)

    monkeypatch.setattr(Euclidean, "space", held_up)
    with ThreadPoolExecutor(1) as pool:
        other = pool.submit(ct.pdist, X)
        assert entered.wait(60)
        mine = ct.pdist(X)
        released.set()
        np.testing.assert_array_equal(other.result(), mine)


# Those that their own family's tests do not interrupt.
LONG_CALLS = {
    "bisecting": lambda X, **options: ct.bisecting_kmeans(X, 5000, **options),
    "clara": lambda X, **options: ct.kmedoids(X, 500, method="clara", **options),
    "mst": lambda X, **options: ct.divisive(X, method="mst", **options),
    "choose_k": lambda X, **options: ct.choose_k(X, range(3000, 3010), **options),
    "hopkins": lambda X, **options: ct.hopkins(X, sample_size=30_000, **options),
    "hdbscan": ct.hdbscan,
    "optics": ct.optics,
    "lumbermark": lambda X, **options: ct.lumbermark(X, 3, **options),
    "spectral": lambda X, **options: ct.spectral(X, 3, **options),
    "neighbors": ct.neighbors,
    "pairs_within": lambda X, **options: ct.pairs_within(X, 1.2, **options),
    "dbcv": lambda X, **options: ct.dbcv(X, np.arange(len(X)) % 2, **options),
}


@each(LONG_CALLS)
def test_ctrl_c(method):
    rows = np.random.default_rng(0).random((60_000, 32))

    def call(progress):  # these have many stages, and any may just have ended
        method(rows, progress=lambda report: report.fraction < 1 and progress(report))

    assert_interruptible(call)


def test_c_releases_the_gil_and_looks_for_ctrl_c_without_a_progress_function():
    """Only if it does both can another thread's signals be handled thrice within one call to C."""
    rows, places, ended = np.random.default_rng(0).random((200_000, 32)), [], threading.Event()

    def handle(_, frame):
        if ended.is_set():
            return
        places.append((frame, frame.f_lasti))
        if places[-3:] == places[-1:] * 3:
            ended.set()
            raise KeyboardInterrupt

    def send():
        while not ended.wait(0.01):
            signal.raise_signal(signal.SIGINT)

    handler, sender = signal.signal(signal.SIGINT, handle), threading.Thread(target=send)
    sender.start()
    try:
        with pytest.raises(KeyboardInterrupt):
            ct.silhouette(rows, np.arange(len(rows)) % 2, threads=2)
    finally:
        ended.set()
        sender.join()
        signal.signal(signal.SIGINT, handler)
    assert places[-1][0].f_globals["__name__"].startswith("coterie")


def run_with_a_cap(script):
    """In a process of its own, where `cap(n_bytes)` allows so much more memory."""
    if sys.platform != "linux" or "asan" in os.environ.get("LD_PRELOAD", ""):
        pytest.skip("reads /proc, and ASan needs address space")
    subprocess.run([sys.executable, "-c", CAP + script], check=True, cwd=ROOT / "tests")


CAP = """
import resource

def cap(n_bytes):
    with open("/proc/self/statm") as file:
        used = int(file.read().split()[0]) * resource.getpagesize()
    highest = resource.getrlimit(resource.RLIMIT_AS)[1]
    resource.setrlimit(resource.RLIMIT_AS, (used + n_bytes, highest))
"""

LINEAR = """
import numpy as np
from methods import METHODS

n = 8000
X = np.random.default_rng(0).normal(size=(n, 2)) + 20 * (np.arange(n) % 4)[:, np.newaxis]
for method in METHODS.values():  # libraries load, and make their buffers
    method(X[:400], threads=1)

cap(120 * 10**6)  # less than the distances of all the pairs, even in float32
refused = {}
for name, method in METHODS.items():
    try:
        method(X, threads=1)
    except MemoryError as error:
        refused[name] = str(error)
assert refused.keys() == {"pdist", "cdist", "pairs_within", "average"}, refused
assert all("would take" in message for message in refused.values()), refused
"""


def test_memory_is_linear_or_the_job_is_refused():
    run_with_a_cap(LINEAR)


TOO_LARGE = """
import numpy as np, pandas as pd, pytest
from scipy import sparse
import coterie as ct

n = 200_000
X = np.random.default_rng(0).random((n, 2))
wide = sparse.csr_array((X[:50, 0], np.arange(50), np.arange(51)), shape=(50, 2**33))
ids = pd.DataFrame({"a": pd.Categorical(np.arange(n) // 2)})
tree, means = ct.agglomerative(X, "single"), ct.kmeans(X[:2000], 2000, init=X[:2000])
medoids = ct.kmedoids(X[:2000], 2000, init=np.arange(2000), max_iter=0)
halves = np.arange(n) // 2
comparison, evaluation = ct.compare(halves, halves), ct.evaluate(X, halves, pairwise=False)

cap(2**30)
for call in (
    lambda: ct.pdist(X[:20_000]),
    lambda: ct.cdist(X, X[:1000]),
    lambda: ct.agglomerative(X[:20_000], "average"),
    lambda: ct.agglomerative(X, ct.LanceWilliams(0.5, 0.5, 0, 0)),
    lambda: ct.choose_k(X, method=ct.agglomerative, linkage="complete"),
    lambda: ct.fuzzy_cmeans(X, 20_000),
    lambda: ct.kprototypes(ids, 1000),
    lambda: ct.kmeans(wide, 2),
    lambda: ct.kmeans(wide, 2, init=wide[:2]),
    lambda: ct.bisecting_kmeans(wide, 2),
    lambda: ct.fuzzy_cmeans(wide, 2),
    lambda: ct.fuzzy_cmeans(wide, 2, init=wide[:2]),
    lambda: ct.hopkins(wide),
    lambda: ct.hopkins(X, sample_size=10**9),
    lambda: ct.evaluate(X, halves),
    lambda: means.transform(X),
    lambda: medoids.transform(X),
    lambda: tree.cophenetic(),
    lambda: comparison.table,
    lambda: comparison.f,
    lambda: evaluation.prototype_separation,
):
    with pytest.raises(MemoryError, match=r"would take [\\d.,]+ GB, and .* is free\\. \\w"):
        call()
assert ct.agglomerative(X[:20_000]).n_leaves == len(ct.dbscan(X[:20_000], 2).labels)
assert ct.kmedoids(wide, 2).n_clusters == ct.agglomerative(wide).cut(k=2).n_clusters == 2
"""


def test_jobs_too_large_for_a_cap_on_memory_are_refused():
    run_with_a_cap(TOO_LARGE)
