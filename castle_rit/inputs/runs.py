"""Finds runs of rows that share a level, as one subject's do, if that beats a smooth drift."""

import numpy as np
from scipy.linalg import eigh

from castle_rit._runtime.compiled import compiled
from castle_rit.values.series import group_means, left_by

# The search looks at this many directions, those in which neighbours are most alike.
COMPONENTS = 8
LONGEST = 300


def runs_in(columns: np.ndarray) -> np.ndarray | None:
    """Each row's run; or None if an autoregression with a trend describes the columns better."""
    n, steps = len(columns), np.diff(columns, axis=0)
    ridge = 1e-4 * np.eye(columns.shape[1])
    ratios, axes = eigh(columns.T @ columns / n + ridge, steps.T @ steps / (2 * n) + ridge)
    parts, ratios = columns @ axes[:, -COMPONENTS:], ratios[-COMPONENTS:]
    rivals = [
        np.arange(n) // length for length in range(2, min(n // 4, LONGEST)) if n % length == 0
    ]
    # A number that stays the same over each run, such as a subject's age, marks their ends.
    marks = [
        (step != 0)
        for step, column in zip(steps.T, columns.T)
        if (step == 0).mean() > 0.4 and len(np.unique(column)) > 10
    ]
    if marks:
        rivals.append(np.append(0, np.cumsum(np.any(marks, axis=0))))
    costs = [_cost(parts, runs) for runs in rivals]
    rivals.append(
        free := _best_runs(
            np.cumsum(np.vstack([0 * parts[0], parts]), axis=0), (ratios - 1).clip(0.01)
        )
    )
    costs.append(_cost(parts, free) + (free[-1] + 1) * (1 + np.log(n / (free[-1] + 1))))
    trend = np.vander(np.linspace(-1, 1, n), 4)[2:, :3]
    drift = sum(
        n / 2 * np.log(left_by(np.column_stack([x[1:-1], x[:-2], trend]), x[2:]).var() + 1e-3)
        + np.log(n)
        for x in parts.T
    )
    return rivals[int(np.argmin(costs))] if min(costs) < drift else None


def _cost(parts: np.ndarray, runs: np.ndarray) -> float:
    """The negative log-likelihood, up to a constant, with a normal level for each run."""
    sizes, means = np.bincount(runs)[:, None], group_means(parts, runs)
    free = max(len(runs) - len(sizes), 1)
    within = ((parts - means[runs]) ** 2).sum(axis=0) / free + 1e-3
    between = np.maximum(np.mean(means**2 - within / sizes, axis=0), 0)
    return float(free / 2 * np.log(within).sum() + np.log(within + sizes * between).sum() / 2)


@compiled
def _best_runs(sums: np.ndarray, between: np.ndarray) -> np.ndarray:
    """By dynamic programming, from the cumulative sums of columns whose noise has variance 1."""
    n, width = len(sums) - 1, len(between)
    weights, charges = np.empty((LONGEST + 1, width)), np.empty(LONGEST + 1)
    for size in range(LONGEST + 1):
        charges[size] = 3.0  # about what it takes to say where a run ends
        for c in range(width):
            weights[size, c] = between[c] / (1 + size * between[c]) / 2
            charges[size] += np.log(1 + size * between[c]) / 2
    best, lengths, runs = np.empty(n + 1), np.empty(n + 1, np.int64), np.empty(n, np.int64)
    best[0] = 0.0
    for end in range(1, n + 1):
        best[end] = np.inf
        for size in range(1, min(end, LONGEST) + 1):
            cost = best[end - size] + charges[size]
            for c in range(width):
                cost -= weights[size, c] * (sums[end, c] - sums[end - size, c]) ** 2
            if cost < best[end]:
                best[end], lengths[end] = cost, size
    end, count = n, 0
    while end:
        for i in range(end - lengths[end], end):
            runs[i] = count
        end, count = end - lengths[end], count + 1
    for i in range(n):
        runs[i] = count - 1 - runs[i]
    return runs
