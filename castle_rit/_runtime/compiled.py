"""The decorator for compiled inner loops."""

from numba import njit

# These two flags let sums be vectorised. Full fast-math would also assume away infinities and NaN.
kernel = njit(cache=True, fastmath={"contract", "reassoc"})
