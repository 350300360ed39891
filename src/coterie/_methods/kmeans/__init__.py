"""k-means and its relatives: k-medians, spherical and bisecting k-means, and fuzzy c-means."""
