"""The clustering methods, each in a file or a small package."""
