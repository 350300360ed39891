"""What another library meets when it depends on this one."""

import ast
import os
import subprocess
import sys
from importlib import metadata
from pathlib import Path

import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import coterie as ct


def run(script):
    environment = os.environ | {"COTERIE_NUM_THREADS": "5"}
    subprocess.run([sys.executable, "-W", "error", "-c", script], check=True, env=environment)


def test_public_names_are_the_same_for_users_and_type_checkers():
    imports = [
        alias.name
        for node in ast.walk(ast.parse(Path(ct.__file__).read_text()))
        if isinstance(node, ast.ImportFrom) and node.level and node.module
        for alias in node.names
        if not alias.asname
    ]
    homes = [(home, name) for home, names in ct._HOMES.items() for name in names.split()]
    assert sorted(imports) == sorted(name for _, name in homes)
    assert sorted(getattr(ct, name).__name__ for _, name in homes) == sorted(ct.__all__)
    assert set(ct.__all__) <= set(dir(ct))
    with pytest.raises(AttributeError, match="no attribute 'kmean'"):
        _ = ct.kmean


def test_version():
    assert ct.__version__ == metadata.version("coterie")


def test_families_load_on_first_use_from_any_thread():
    run("""
import sys, coterie as ct
from concurrent.futures import ThreadPoolExecutor
assert not {"coterie._input", "threadpoolctl"} & set(sys.modules)
sys.setswitchinterval(1e-5)
with ThreadPoolExecutor(len(ct.__all__)) as pool:
    assert all(map(callable, pool.map(lambda name: getattr(ct, name), ct.__all__)))
""")


@pytest.mark.parametrize(
    "imports",
    [
        "import coterie, threadpoolctl",
        "import threadpoolctl, coterie",
        "import coterie, importlib.util as u; u.find_spec('threadpoolctl'); import threadpoolctl",
    ],
)
def test_threadpoolctl_in_either_order(imports):
    run(f"""
{imports}
with threadpoolctl.threadpool_limits(2):
    assert coterie.engine_info().threads == 2
assert coterie.engine_info().threads == 5
assert type(threadpoolctl.__loader__).__module__ != "coterie._core.threadpoolctl"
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
