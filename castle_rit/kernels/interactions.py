"""Score tests for interactions, from the mean residual in each cell of a two-way table."""

import numpy as np

from castle_rit.kernels.compiling import compiled
from castle_rit.kernels.signatures import ByteMatrix, Indices, Vector

# Each column is cut into this many groups.
GROUPS = 4


@compiled
def pair_tests(groups: ByteMatrix, ones: Indices, others: Indices, residual: Vector) -> np.ndarray:
    """For each pair of columns, a chi-square and its degrees of freedom.

    The residual is taken to be free of the first column already.
    """
    tests, table = np.empty((len(ones), 2)), np.empty((GROUPS * GROUPS, 2))
    n, variance = len(residual), 1e-300
    for i in range(n):
        variance += residual[i] ** 2 / n
    for pair in range(len(ones)):
        one, other = groups[ones[pair]], groups[others[pair]]
        for cell in range(len(table)):
            table[cell, 0] = table[cell, 1] = 0.0
        for i in range(n):
            at = np.uint64(one[i] * np.uint8(GROUPS) + other[i])
            table[at, 0] += residual[i]
            table[at, 1] += residual[i] ** 2 + 0.1 * variance
        statistic, freedom = 0.0, 0
        for a in range(GROUPS):
            filled = 0
            for cell in range(a * GROUPS, (a + 1) * GROUPS):
                if table[cell, 1] > 0:
                    statistic += 1.1 * table[cell, 0] ** 2 / table[cell, 1]
                    filled += 1
            freedom += max(filled - 1, 0)
        tests[pair, 0], tests[pair, 1] = statistic, freedom
    return tests
