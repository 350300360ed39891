"""k-medoids, by PAM, FasterPAM and CLARA."""
