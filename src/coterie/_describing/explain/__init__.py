"""Rules that describe clusters, from a small threshold tree."""
