"""``cached_property`` as it is from Python 3.12 on: without a lock.

In 3.11 all instances share one. Calls from several threads then wait for each other, and a child
that is forked while it is held waits for ever.
"""

from __future__ import annotations

import functools
from typing import TYPE_CHECKING, Any

__all__ = ["cached_property"]

if TYPE_CHECKING:
    from functools import cached_property
else:

    class cached_property(functools.cached_property):
        def __get__(self, instance: Any, owner: Any = None) -> Any:
            if instance is None:
                return self
            return instance.__dict__.setdefault(self.attrname, self.func(instance))
