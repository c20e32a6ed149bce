"""The maximum-likelihood cuts and slopes of an ordered probit, by Newton's method."""

from math import erfc

import numpy as np

from castle_rit.kernels.compiling import compiled, inner
from castle_rit.kernels.descent import MAX_TRIALS, PRECISION
from castle_rit.kernels.elementary import solve
from castle_rit.kernels.signatures import Indices, Matrix, Vector

# The normal distribution and density are tabulated: so many points per deviation, out to so many.
RESOLUTION, REACH = 256, 8
_POINTS = np.arange(-REACH * RESOLUTION, REACH * RESOLUTION + 2) / RESOLUTION
_BELOW = np.vectorize(erfc)(-_POINTS / np.sqrt(2)) / 2
_DENSITY = np.exp(-0.5 * _POINTS**2) / np.sqrt(2 * np.pi)
# For each cell: the chance of its step, and of a lower one; and the slope and the curvature of its
# loss, in the part due to the step's lower end and in that due to its upper end.
MASS, BELOW, LOW, LOWER, HIGH, UPPER = range(6)


@compiled
def fit_probit(
    features: Matrix, steps: Indices, counts: Vector, x: Vector
) -> tuple[float, np.ndarray]:
    """Moves `x`, the cuts and then the slopes, to the optimum. Returns its likelihood and terms."""
    size, terms, system = len(x), np.empty((7, len(steps))), np.empty((len(x) + 2, len(x) + 1))
    best, expected, length = -np.inf, 0.0, 0.0
    for _ in range(MAX_TRIALS):
        value = _likelihood(features, steps, counts, x, terms)
        if value > best - 1e-3:
            _derivatives(features, steps, counts, terms, system)
            for a in range(size):
                system[size, a] = system[a, size]
            solve(system, size)
            best, expected, length = value, 0.0, 1.0
            for a in range(size):
                expected += system[size, a] * system[a, size] / 2
            if expected < PRECISION:
                return best + expected, terms
            move = length
        else:
            move, length = length / 4 - length, length / 4
        for a in range(size):
            x[a] += move * system[a, size]
    return _likelihood(features, steps, counts, x, terms), terms


@inner
def _likelihood(
    features: np.ndarray, steps: np.ndarray, counts: np.ndarray, x: np.ndarray, terms: np.ndarray
) -> float:
    cuts, fitted, rows, value = len(x) - len(features), terms[-1], 0.0, 0.0
    for i in range(len(steps)):
        fitted[i], rows = 0.0, rows + counts[i]
    for f in range(len(features)):
        for i in range(len(steps)):
            fitted[i] += x[cuts + f] * features[f, i]
    floor = 1 / (10 * rows * (cuts + 1))  # a row that the model rules out is still possible
    for i in range(len(steps)):
        step = steps[i]
        a = max(-REACH, min(REACH, x[step - 1] - fitted[i])) if step else -REACH
        b = max(-REACH, min(REACH, x[step] - fitted[i])) if step < cuts else REACH
        side = -1.0 if a + b > 0 else 1.0  # the lower tail keeps its digits
        below = _looked_up(_BELOW, side * a)
        mass = max(side * (_looked_up(_BELOW, side * b) - below), 0.0) + floor
        low, high = _looked_up(_DENSITY, a) / mass, _looked_up(_DENSITY, b) / mass
        terms[MASS, i], terms[BELOW, i] = mass, below if side > 0 else 1 - below
        terms[LOW, i], terms[LOWER, i] = low, counts[i] * max(low * (low - high - a), 0.0)
        terms[HIGH, i], terms[UPPER, i] = high, counts[i] * max(high * (high - low + b), 0.0)
        value += counts[i] * np.log(np.float32(mass))
    return value


@inner
def _looked_up(table: np.ndarray, score: float) -> float:
    at = (score + REACH) * RESOLUTION
    cell = np.uint32(at)
    return table[cell] + (at - cell) * (table[cell + np.uint32(1)] - table[cell])


@inner
def _derivatives(
    features: np.ndarray, steps: np.ndarray, counts: np.ndarray, terms: np.ndarray, out: np.ndarray
) -> None:
    """The negative Hessian, with the gradient as a last column. The last two rows are spare."""
    size, lower, upper = len(out) - 2, terms[LOWER], terms[UPPER]
    cuts, weighted = size - len(features), terms[-1]
    for a in range(size):
        for b in range(size + 1):
            out[a, b] = 1e-3 * (a == b)
    for i in range(len(steps)):
        step, both = steps[i], counts[i] * terms[LOW, i] * terms[HIGH, i]
        if step:
            out[step - 1, size] -= counts[i] * terms[LOW, i]
            out[step - 1, step - 1] += lower[i] + both
        if step < cuts:
            out[step, size] += counts[i] * terms[HIGH, i]
            out[step, step] += upper[i] + both
        if 0 < step < cuts:
            out[step, step - 1] -= both
            out[step - 1, step] -= both
    for f in range(len(features)):
        feature, by_lower, by_upper, slope = features[f], out[size], out[size + 1], 0.0
        for step in range(cuts + 1):
            by_lower[step] = by_upper[step] = 0.0
        for i in range(len(steps)):
            by_lower[np.uint64(steps[i])] -= lower[i] * feature[i]
            by_upper[np.uint64(steps[i])] -= upper[i] * feature[i]
        for cut in range(cuts):
            out[cut, cuts + f] = out[cuts + f, cut] = by_lower[cut + 1] + by_upper[cut]
        for i in range(len(steps)):
            weighted[i] = (lower[i] + upper[i]) * feature[i]
            slope += counts[i] * (terms[LOW, i] - terms[HIGH, i]) * feature[i]
        out[cuts + f, size] = slope
        for g in range(f + 1):
            total = out[cuts + f, cuts + g]
            for i in range(len(steps)):
                total += weighted[i] * features[g, i]
            out[cuts + f, cuts + g] = out[cuts + g, cuts + f] = total
