"""Scores of one clustering, from its rows or against known classes."""
