"""Imports point one way. Those that only a type checker reads do not count."""

import ast
import graphlib
import re
from importlib.util import resolve_name

import pytest
from support import ROOT

SOURCE = ROOT / "src"
LAYERS = [
    ["_native", "_storage"],
    ["_core"],
    ["_input", "_plot"],
    ["_describing", "_metrics"],
    ["_methods"],
    ["_evaluation"],
    ["blockwise"],
    ["dask", "sklearn"],
]
HEIGHTS = {package: height for height, layer in enumerate(LAYERS) for package in layer}
FILES = {
    ".".join(path.relative_to(SOURCE).with_suffix("").parts).removesuffix(".__init__"): path
    for path in SOURCE.rglob("*.py")
}


def imported(node, package):
    if isinstance(node, ast.ImportFrom) and node.level:
        base = resolve_name("." * node.level + (node.module or ""), package)
        for alias in node.names:
            yield f"{base}.{alias.name}" if f"{base}.{alias.name}" in FILES else base
    elif not (isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"):
        for child in ast.iter_child_nodes(node):
            yield from imported(child, package)


IMPORTS = {
    module: set(
        imported(ast.parse(path.read_bytes()), ".".join(path.relative_to(SOURCE).parent.parts))
    )
    for module, path in FILES.items()
}


def test_a_package_imports_only_those_below_it():
    upward = []
    for module in FILES.keys() - {"coterie"}:
        for other in IMPORTS[module]:
            ours, theirs = module.split(".")[1], other.split(".")[1]
            if ours != theirs and HEIGHTS[theirs] >= HEIGHTS[ours]:
                upward.append(f"{module} imports {other}")
    assert not upward


@pytest.mark.parametrize("page", ["docs/architecture.md", "CONTRIBUTING.md"])
def test_the_guides_name_files_and_functions_that_exist(page):
    text = (ROOT / page).read_text("utf-8")
    paths = re.findall(r"`((?:[\w.]+/)+\w+\.\w+)`", text)
    folders = ROOT, ROOT / "src", ROOT / "csrc/algorithms"
    assert len(paths) > 10
    assert not [path for path in paths if not any((folder / path).exists() for folder in folders)]
    for function, path in re.findall(r"`(\w+)` in `(csrc/[\w/]+\.[ch])`", text):
        assert re.search(rf"\b{function}\b", (ROOT / path).read_text("utf-8")), function


def test_no_modules_import_each_other():
    order = list(graphlib.TopologicalSorter(IMPORTS).static_order())
    assert order.index("coterie._input.data") < order.index("coterie._methods.clustering")
