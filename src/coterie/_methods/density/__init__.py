"""Methods that find clusters as regions of high density."""
