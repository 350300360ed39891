"""Runs stubtest on the extension, whose stubs are in a file for each .pxi that it includes."""

import sys
from pathlib import Path

from mypy import stubtest

from coterie._native import _coterie_engine

ROOT = Path(__file__).parents[1]

for stub in (ROOT / "src/coterie/_native").glob("[a-z]*.pyi"):
    sys.modules[f"coterie._native.{stub.stem}"] = _coterie_engine

# Each file covers only part of the extension. mypy reports a name that none of them has.
options = ["--ignore-missing-stub", "--ignore-disjoint-bases", "--concise"]
options += ["--mypy-config-file", str(ROOT / "pyproject.toml"), *sys.argv[1:]]
sys.exit(stubtest.test_stubs(stubtest.parse_options(["coterie._native", *options])))
