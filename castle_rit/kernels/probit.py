"""The ordered probit's passes over the rows."""

import numpy as np

from castle_rit.kernels.compiling import compiled
from castle_rit.kernels.signatures import Indices, Matrix, Vector

# The normal law's distribution and density are looked up, at this many points a deviation.
RESOLUTION, FAR = 256, 8
# For each row: the chance of its step, and of a lower one; and the slope and the curvature of its
# loss, in the part due to the step's lower end and in that due to its upper end.
MASS, BELOW, LOW, LOWER, HIGH, UPPER = range(6)


@compiled
def step_terms(
    steps: Indices, cuts: Vector, fitted: Vector, normal: Matrix, floor: float
) -> np.ndarray:
    k, n = len(cuts), len(steps)
    rows = np.empty((6, n))
    for i in range(n):
        step = steps[i]
        a = max(-FAR, min(FAR, cuts[step - 1] - fitted[i])) if step else -FAR
        b = max(-FAR, min(FAR, cuts[step] - fitted[i])) if step < k else FAR
        side = -1.0 if a + b > 0 else 1.0  # the lower tail keeps its digits
        at_a, at_b = (side * a + FAR) * RESOLUTION, (side * b + FAR) * RESOLUTION
        u, v = int(at_a), int(at_b)
        below = normal[0, u] + (at_a - u) * (normal[0, u + 1] - normal[0, u])
        above = normal[0, v] + (at_b - v) * (normal[0, v + 1] - normal[0, v])
        mass = max(side * (above - below), 0.0) + floor
        low = (normal[1, u] + (at_a - u) * (normal[1, u + 1] - normal[1, u])) / mass
        high = (normal[1, v] + (at_b - v) * (normal[1, v + 1] - normal[1, v])) / mass
        rows[MASS, i], rows[BELOW, i] = mass, below if side > 0 else 1 - below
        rows[LOW, i], rows[LOWER, i] = low, max(low * (low - high - a), 0.0)
        rows[HIGH, i], rows[UPPER, i] = high, max(high * (high - low + b), 0.0)
    return rows


@compiled
def cut_terms(
    features: Matrix, steps: Indices, rows: Matrix, counts: Vector, k: int
) -> tuple[np.ndarray, np.ndarray]:
    """The entries of the gradient and curvature that concern a cut."""
    p, n = features.shape
    gradient, curvature = np.zeros(k + p), np.zeros((k + p, k + p))
    for i in range(n):
        step, both = steps[i], rows[LOW, i] * rows[HIGH, i] / counts[i]
        if step:
            gradient[step - 1] -= rows[LOW, i]
            curvature[step - 1, step - 1] += rows[LOWER, i] + both
        if step < k:
            gradient[step] += rows[HIGH, i]
            curvature[step, step] += rows[UPPER, i] + both
        if 0 < step < k:
            curvature[step, step - 1] -= both
            curvature[step - 1, step] -= both
    lower, upper, sums = rows[LOWER], rows[UPPER], np.empty((k + 1, 2))
    for f in range(p):
        for step in range(k + 1):
            sums[step, 0] = sums[step, 1] = 0.0
        feature = features[f]
        for i in range(n):
            step = np.uint64(steps[i])
            sums[step, 0] -= lower[i] * feature[i]
            sums[step, 1] -= upper[i] * feature[i]
        for cut in range(k):
            curvature[cut, k + f] = curvature[k + f, cut] = sums[cut + 1, 0] + sums[cut, 1]
    return gradient, curvature
