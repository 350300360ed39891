from ._coterie_engine import *  # noqa: F403
