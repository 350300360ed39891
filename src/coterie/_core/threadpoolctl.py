"""Puts the default number of threads under threadpoolctl, without importing it."""

from __future__ import annotations

import sys
from collections.abc import Callable
from types import ModuleType
from typing import Any

from .. import _native  # noqa: F401  (threadpoolctl finds only the libraries that are loaded)


def attach(version: str) -> None:
    """Registers with threadpoolctl now if it is imported, and else as soon as it is."""

    def register(threadpoolctl: Any) -> None:
        if hasattr(threadpoolctl, "register"):  # since its version 3.2
            threadpoolctl.register(_controller(threadpoolctl.LibController, version))

    if "threadpoolctl" in sys.modules:
        register(sys.modules["threadpoolctl"])
    else:
        sys.meta_path.insert(0, _AfterImport("threadpoolctl", register))


def _controller(base: Any, version: str) -> type:
    from .threads import default_threads, limit_threads

    class Controller(base):
        user_api = internal_api = "coterie"
        filename_prefixes = ("_coterie_engine",)
        check_symbols = ("PyInit__coterie_engine",)

        def get_num_threads(self) -> int:
            return default_threads()

        def set_num_threads(self, num_threads: int) -> None:
            limit_threads(num_threads)

        def get_version(self) -> str:
            return version

    return Controller


class _AfterImport:
    """A finder that leaves one module to the other finders, and calls back once it has run."""

    def __init__(self, name: str, callback: Callable[[ModuleType], None]) -> None:
        self._name, self._callback = name, callback

    def find_spec(self, name: str, path: Any, target: ModuleType | None = None) -> Any:
        if name != self._name:
            return None
        for finder in sys.meta_path[sys.meta_path.index(self) + 1 :]:
            spec: Any = hasattr(finder, "find_spec") and finder.find_spec(name, path, target)
            if spec:
                spec.loader = spec.loader and _Loader(spec.loader, self._callback)
                return spec
        return None


class _Loader:
    def __init__(self, loader: Any, callback: Callable[[ModuleType], None]) -> None:
        self._loader, self._callback = loader, callback

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def exec_module(self, module: Any) -> None:
        module.__loader__ = module.__spec__.loader = self._loader
        self._loader.exec_module(module)
        self._callback(module)
