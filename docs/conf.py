"""Sphinx's settings. `make docs` builds the manual."""

from typing import Any

import coterie
from coterie._input import BaseMetric

project = "coterie"
release = coterie.__version__

extensions = ["myst_parser", "numpydoc", "sphinx.ext.autodoc"]
myst_heading_anchors = 3
autodoc_member_order = "groupwise"
autodoc_typehints = "none"  # the docstrings give the types in words
numpydoc_show_class_members = False

html_theme = "furo"
html_show_copyright = False


def skip_metric_methods(app: Any, what: str, name: str, member: Any, *_: Any) -> bool | None:
    """A metric's methods are for the library to call."""
    home = getattr(member, "__module__", None) or ""
    is_metrics = home.startswith(("coterie._metrics", "coterie._input"))
    return (name in vars(BaseMetric) and is_metrics) or None


def hide_constructor(
    app: Any, what: str, name: str, member: Any, *_: Any
) -> tuple[str, None] | None:
    """Users get results from functions, and construct only trees."""
    is_result = what == "class" and hasattr(member, "save") and member is not coterie.Tree
    return ("", None) if is_result else None


def setup(app: Any) -> None:
    app.connect("autodoc-skip-member", skip_metric_methods)
    app.connect("autodoc-process-signature", hide_constructor)
