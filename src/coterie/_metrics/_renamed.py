"""The earlier names of the input layer, until the last modules that use them have moved."""
# mypy: ignore-errors
# ruff: noqa

import sys

from .._input import BaseMetric, Kept, Schema, as_metric, table
from .._input.floats import Numbers
from .._storage import Record

package = sys.modules[__package__]
package.canonical = lambda metric: as_metric(metric).name
package.sparse_unit_rows = package.unit_rows
BaseMetric.__eq__ = lambda a, b: a.name == b if isinstance(b, str) else Record.__eq__(a, b)
BaseMetric.__str__ = lambda metric: metric.name
Kept.meet = Kept.align
table.Source = table.Table
table.Table.__new__ = lambda cls, *a: Numbers(*a) if len(a) == 3 else object.__new__(cls)
_init = Schema.__init__
Schema.__init__ = lambda self, metric, *a, **k: _init(self, as_metric(metric), *a, **k)

from .._methods.kmeans import problem

if _rule := getattr(problem, "center_rule", None):
    problem.center_rule = lambda m: _rule(m.name if isinstance(m, BaseMetric) and m.center else m)
