"""Clusterings to describe, and what a picture holds."""

import numpy as np

import coterie as ct

MEASUREMENTS = ["bill_length_mm", "bill_depth_mm", "flipper_length_mm", "body_mass_g"]


def labelled(labels):
    labels = np.array(labels)
    sizes, dropped = np.bincount(labels[labels >= 0]), np.zeros(len(labels), bool)
    return ct.Clustering(labels=labels, sizes=sizes, dropped=dropped, names=None, schema=None)


def drawn(ax):
    ax.figure.canvas.draw()
    return {line.get_label(): line.get_xydata() for line in ax.lines}
