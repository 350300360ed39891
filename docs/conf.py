"""Sphinx's settings. `make docs` builds the manual."""

import coterie

project = "coterie"
release = coterie.__version__

extensions = ["myst_parser", "numpydoc", "sphinx.ext.autodoc"]
myst_heading_anchors = 3
autodoc_member_order = "groupwise"
autodoc_typehints = "none"  # the docstrings give the types in words
numpydoc_show_class_members = False

html_theme = "furo"
html_show_copyright = False
