"""The text of the common parameters, written once and copied into each public docstring."""

from __future__ import annotations

import inspect
import re
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

Documented = TypeVar("Documented")

_COMMON = """
X : array, data frame or sparse matrix
    A row for each thing, and a column for each of its features.
k : int
    The number of clusters.
metric : str, metric object or function, optional
    How the distance between two rows is measured; Euclidean by default. Give a name such as
    ``"manhattan"``, ``"cosine"`` or ``"gower"``, an object such as `Haversine`, or a function of
    two rows. Where X may hold distances, ``"precomputed"`` says that it does.
scale : {"zscore", "range", "robust"}, optional
    Put the columns on one scale first: by mean and standard deviation, by least value and range,
    or by median and interquartile range. Centres stay in your units; distances are in scaled ones.
missing : {"raise", "drop"}
    Whether a row with a missing value is an error, or is left out and labelled -1. Gower and
    k-prototypes use such rows as they are, unless told to drop them.
sample_weight : array or column name, optional
    A weight for each row, by default 1. A whole number acts as so many copies of the row.
names : sequence, or a column's name or position, optional
    The rows' names, by default a pandas index. A column of names takes no part in distances.
seed : int or numpy.random.Generator, optional
    Makes the random choices repeatable: one seed gives one result on any number of threads.
threads : int, optional
    How many threads to use. `engine_info` reports the default.
progress : bool or function, optional
    True shows a progress bar. A function receives each `Progress`, and may raise to stop the call.
y : None
    Ignored. scikit-learn's pipelines pass it.
ax : matplotlib Axes, optional
    Where to draw; by default, in a new figure.
"""

_SECTION = re.compile(r"^Parameters\n-+\n(.*?)(?=\n\n\S|\Z)", re.MULTILINE | re.DOTALL)
_NEXT_HEADING = re.compile(r"\n\n\w[\w ]*\n---|\Z")
_ENTRY = re.compile(r"^(\S.*)((?:\n+ .*)*)", re.MULTILINE)


def _entries(text: str) -> dict[str, tuple[str, str]]:
    """For each parameter, the first line of its entry and the indented lines."""
    return {
        name.strip(" *"): (head, body)
        for head, body in _ENTRY.findall(text)
        for name in head.partition(":")[0].split(",")
    }


_COMMON_ENTRIES = _entries(_COMMON)


def parameter_entries(target: object) -> dict[str, tuple[str, str]]:
    section = _SECTION.search(inspect.cleandoc(target.__doc__ or ""))
    return _entries(section[1]) if section else {}


def parameter_names(target: Any) -> list[str]:
    names = inspect.signature(target).parameters
    return [name for name in names if name not in ("self", "cls") and not name.startswith("_")]


def _add_entries(target: Any, known: dict[str, tuple[str, str]]) -> None:
    """Add the `known` entries that the docstring lacks, in the order of the signature.

    An entry that gives a name without a type adds its text to the known one.
    """
    if not target.__doc__:
        return
    own, entries = parameter_entries(target), []
    for name in parameter_names(target):
        head, body = own.get(name, (name, ""))
        if head == name and name in known:
            known_head, known_body = known[name]
            _, colon, type_ = known_head.partition(":")
            head, body = f"{name} {colon}{type_}".strip(), known_body + body
        if body:
            entries.append(head + body)
    if not entries:
        return
    doc = inspect.cleandoc(target.__doc__)
    section = "\n".join(["Parameters", "----------", *dict.fromkeys(entries)])
    if _SECTION.search(doc):
        target.__doc__ = _SECTION.sub(lambda _: section, doc, count=1)
    else:
        target.__doc__ = _NEXT_HEADING.sub(
            lambda heading: f"\n\n{section}{heading[0]}", doc, count=1
        )


def parameters_as_in(source: object) -> Callable[[Documented], Documented]:
    """A decorator: the parameters that a docstring leaves out are explained as in `source`."""

    def decorate(target: Documented) -> Documented:
        _add_entries(target, parameter_entries(source))
        return target

    return decorate


def public_functions(public: Iterable[Any]) -> list[Any]:
    """The functions among these, and the classes' public methods that are coterie's own."""
    functions = []
    for item in public:
        functions.append(item)
        for base in getattr(item, "__mro__", ()):
            functions += [member for name, member in vars(base).items() if not name.startswith("_")]
    return [
        function
        for function in dict.fromkeys(filter(inspect.isfunction, functions))
        if function.__module__.startswith("coterie.")
    ]


def explain_common_parameters(public: Iterable[Any]) -> None:
    for function in public_functions(public):
        _add_entries(function, _COMMON_ENTRIES)
