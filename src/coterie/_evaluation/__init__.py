"""Judging, choosing and comparing clusterings."""
