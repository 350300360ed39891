"""Choosing the number of clusters (`choose_k`), and the method too (`cluster`)."""
