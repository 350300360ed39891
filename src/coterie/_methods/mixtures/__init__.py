from .fit import mixture
from .result import MixtureResult

__all__ = ["MixtureResult", "mixture"]
