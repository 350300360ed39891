# cython: language_level=3, boundscheck=False, wraparound=False, auto_pickle=False
"""Bindings: buffers to pointers, release the GIL, status to exception. Callers validate."""

include "thread_pool.pxi"
include "buffers.pxi"
include "spaces.pxi"
include "tables.pxi"
include "prototypes.pxi"
include "kmeans.pxi"
include "blockwise.pxi"
include "medoids.pxi"
include "hierarchy.pxi"
include "density.pxi"
include "evaluation.pxi"
