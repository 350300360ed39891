"""What another library meets when it depends on this one."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from importlib import metadata

import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import coterie as ct


def run(script):
    environment = os.environ | {"COTERIE_NUM_THREADS": "5"}
    subprocess.run([sys.executable, "-W", "error", "-c", script], check=True, env=environment)


def test_version():
    assert ct.__version__ == metadata.version("coterie")


@pytest.mark.parametrize(
    "imports",
    [
        "import coterie, threadpoolctl",
        "import threadpoolctl, coterie",
    ],
)
def test_threadpoolctl_in_either_order(imports):
    run(f"""
{imports}
with threadpoolctl.threadpool_limits(2):
    assert coterie.engine_info().threads == 2
assert coterie.engine_info().threads == 5
""")


def test_threadpoolctl_is_optional():
    run("""
import sys
sys.modules["threadpoolctl"] = None
import coterie
assert coterie.engine_info().threads == 5
""")


def test_limits_nest_and_leave_nothing_behind(monkeypatch):
    monkeypatch.setenv("COTERIE_NUM_THREADS", "5")
    with threadpool_limits(3, "coterie"):
        with threadpool_limits(1, "coterie"), threadpool_limits(2, "blas"):
            assert ct.engine_info().threads == 1
        (ours,) = (pool for pool in threadpool_info() if pool["user_api"] == "coterie")
        assert (ours["num_threads"], ours["version"]) == (3, ct.__version__)
    monkeypatch.setenv("COTERIE_NUM_THREADS", "4")
    assert ct.engine_info().threads == 4


def test_limits_that_overlap_in_two_threads(monkeypatch):
    monkeypatch.setenv("COTERIE_NUM_THREADS", "5")
    with ThreadPoolExecutor(1) as other:
        first = threadpool_limits(1, "coterie")
        second = other.submit(threadpool_limits, 2, "coterie").result()
        first.restore_original_limits()
        assert ct.engine_info().threads == 2
        other.submit(second.restore_original_limits).result()
    assert ct.engine_info().threads == 5


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="needs CPU affinity")
def test_default_follows_affinity(monkeypatch):
    for name in "COTERIE_NUM_THREADS", "OMP_NUM_THREADS":
        monkeypatch.delenv(name, raising=False)
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(allowed)})
    try:
        assert ct.engine_info().threads == 1
    finally:
        os.sched_setaffinity(0, allowed)
