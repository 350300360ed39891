"""Records, and their state in files and pickles."""

from .files import load, save
from .record import Record, is_stored, require, within
from .state import restore, to_state

restore.__module__ = __name__  # pickles name it by this path

__all__ = ["Record", "is_stored", "load", "require", "restore", "save", "to_state", "within"]
