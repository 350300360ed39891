"""Mixtures of Gaussians and latent classes, fitted by EM."""
