"""Trees of clusters, built from the bottom up or from the top down."""
