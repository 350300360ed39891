"""Stored results. Pickles name `restore` by this path, so it stays."""

from .files import load, save
from .state import restore

restore.__module__ = __name__

__all__ = ["load", "restore", "save"]
