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


def setup(app: Any) -> None:
    """A metric's methods are for the library to call, so the reference leaves them out."""

    def skip(app: Any, what: str, name: str, member: Any, *_: Any) -> bool | None:
        home = getattr(member, "__module__", None) or ""
        is_metrics = home.startswith(("coterie._metrics", "coterie._input"))
        return (name in vars(BaseMetric) and is_metrics) or None

    app.connect("autodoc-skip-member", skip)
