"""Threads, progress, instruction sets, and being a good guest."""

import os
import platform
import subprocess
import sys
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from support import blobs

import coterie as ct
from coterie._core import machine, os_linux

X = blobs(700, 30, 3)
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")


def test_default_threads(monkeypatch):
    monkeypatch.delenv("COTERIE_NUM_THREADS", raising=False)
    monkeypatch.setenv("OMP_NUM_THREADS", "")
    assert ct.engine_info().threads == machine.usable_cpus()
    monkeypatch.setenv("OMP_NUM_THREADS", "5,2")
    assert ct.engine_info().threads == 5
    monkeypatch.setenv("COTERIE_NUM_THREADS", "3")
    assert ct.engine_info().threads == 3
    monkeypatch.setenv("COTERIE_NUM_THREADS", "many")
    with pytest.raises(ValueError, match="COTERIE_NUM_THREADS"):
        ct.engine_info()


@on_linux
@pytest.mark.parametrize(
    ("listing", "files"),
    [
        ("0::/pod/app", {"pod/cpu.max": "50000 100000", "pod/app/cpu.max": "max 100000"}),
        ("3:cpu:/", {"cpu/cpu.cfs_quota_us": "100000", "cpu/cpu.cfs_period_us": "100000"}),
    ],
)
def test_container_quota(tmp_path, monkeypatch, listing, files):
    for name, text in {"self/cgroup": listing, **files}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    monkeypatch.setattr(os_linux, "_PROC", tmp_path)
    monkeypatch.setattr(os_linux, "_CGROUPS", tmp_path)
    monkeypatch.setattr(os_linux, "_cpu_quota", os_linux._cpu_quota.__wrapped__)
    assert machine.usable_cpus() == 1


@on_linux
@pytest.mark.parametrize(
    ("listing", "files"),
    [
        ("0::/", {"memory.max": 300e6, "memory.stat": "anon 200000000\nfile 90000000"}),
        ("0::/", {"memory.max": 4e9, "memory.stat": "anon 400000000\nshmem 3500000000"}),
        ("0::/", {"memory.max": "max", "memory.high": 300e6, "memory.stat": "anon 200000000"}),
        (
            "4:memory:/",
            {"memory/memory.limit_in_bytes": 300e6, "memory/memory.stat": "total_shmem 200000000"},
        ),
    ],
)
def test_container_memory_limit(tmp_path, monkeypatch, listing, files):
    for name, text in {"self/cgroup": listing, **files}.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text if isinstance(text, str) else f"{text:.0f}\n")
    monkeypatch.setattr(os_linux, "_PROC", tmp_path)
    monkeypatch.setattr(os_linux, "_CGROUPS", tmp_path)
    with pytest.raises(MemoryError, match="200 MB, and 100 MB is free"):
        ct.cdist(np.ones((5000, 1)))


def test_a_result_larger_than_any_machine_is_refused():
    assert machine.fits_in_memory(64 << 20)
    with pytest.raises(MemoryError, match=r"would take 8,000.0 GB, and [\d.,]+ [MG]B is free"):
        ct.cdist(np.ones((10**6, 1)))


def test_instruction_set_is_chosen_at_run_time(isa, monkeypatch):
    assert ct.engine_info().isa == isa
    monkeypatch.setenv("COTERIE_ISA", "mmx")
    with pytest.raises(ValueError, match="COTERIE_ISA is 'mmx'"):
        ct.pdist(X)


@on_linux
@pytest.mark.skipif(platform.machine() != "x86_64", reason="names the flags of x86-64")
def test_the_widest_instruction_set_is_the_default(monkeypatch):
    monkeypatch.delenv("COTERIE_ISA", raising=False)
    flags = set(Path("/proc/cpuinfo").read_text().split())
    avx2 = {"avx2", "fma", "f16c", "popcnt"}
    avx512 = avx2 | {"avx512f", "avx512dq", "avx512bw", "avx512vl"}
    avx512 |= {"avx512_vnni", "avx512_vpopcntdq"}
    widest = "avx512" if avx512 <= flags else "avx2" if avx2 <= flags else "baseline"
    assert ct.engine_info().isa == widest


@pytest.mark.parametrize("threads", [0, -1, 1.5, True])
def test_bad_threads(threads):
    with pytest.raises((ValueError, TypeError), match="threads must be"):
        ct.pdist(X, threads=threads)


def test_progress_runs_from_start_to_end():
    reports = []
    ct.pdist(X, progress=reports.append)
    fractions = [report.fraction for report in reports]
    assert fractions == sorted(fractions)
    assert (fractions[0], fractions[-1], reports[0].stage) == (0, 1, "distances")


def test_progress_may_raise_to_stop():
    with pytest.raises(ZeroDivisionError):
        ct.pdist(X, progress=lambda report: 1 / 0)


def test_only_a_bar_prints(capfd):
    ct.pdist(X)
    assert capfd.readouterr() == ("", "")
    ct.pdist(X, progress=True)
    assert "distances: 100%" in capfd.readouterr().err


def test_many_python_threads_at_once():
    expected = ct.pdist(X)
    with ThreadPoolExecutor(6) as pool:
        for found in pool.map(lambda _: ct.pdist(X, threads=3), range(24)):
            assert np.array_equal(found, expected)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_fork():
    expected = ct.pdist(X, threads=2)
    with warnings.catch_warnings(action="ignore"):  # other libraries have threads
        child = os.fork()
    if child == 0:
        os._exit(not np.array_equal(ct.pdist(X, threads=2), expected))
    assert os.waitpid(child, 0)[1] == 0


def test_import_loads_nothing_heavy():
    heavy = ["narwhals", "pandas", "scipy", "sklearn", "matplotlib", "tqdm", "numpy.random"]
    script = f"""
import sys, numpy
before = set(sys.modules)
import coterie
coterie.pdist([[1.0], [2.0]])
assert not (set(sys.modules) - before) & set({heavy}), set(sys.modules) & set({heavy})
"""
    subprocess.run([sys.executable, "-c", script], check=True)
