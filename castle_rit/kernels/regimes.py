"""The quick score of a table with environments, where a number's mechanism may shift."""

import numpy as np

from castle_rit.kernels.addresses import array_at, call
from castle_rit.kernels.arrays import DISCRETE, FORM, WIDTH, opened
from castle_rit.kernels.gram import regress
from castle_rit.kernels.marks import gather_parents, mark_size, view_differs
from castle_rit.kernels.noise import root_cost
from castle_rit.kernels.rows import least_squares
from castle_rit.kernels.shifts import shifted_cost


def answer_by_regime(context: int, child: int, marks: int, cost: int) -> None:
    """`context` holds the plain quick score's entry, the environment, and the charges' address."""
    entry = array_at(context, 4, np.int64)
    arrays, environment = opened(entry[1]), entry[2]
    call(entry[0], entry[1], child, marks, cost)
    views = arrays.views
    row = array_at(marks, views.shape[1], np.int8)
    parents = np.empty(len(row), np.int64)
    count = gather_parents(row, parents)
    if not cost:  # a cut edge misleads least squares, so each parent is also tried without
        for j in parents[:count]:
            row[j] = min(row[j], -mark_size(-np.inf, False))
    if not cost or row[environment] >= 0:
        return
    levels, answer = arrays.spans[views[0, environment], WIDTH] + 1, array_at(cost, 1, np.float64)
    bars = array_at(entry[3] + 8 * levels * child, levels, np.float64)
    parents, sizes = parents[:count], np.empty(count, np.int64)
    for view in range(len(views)):
        target = views[view, child]
        if view_differs(views, view, child, parents) and arrays.spans[target, FORM] != DISCRETE:
            charge = regress(entry[1], view, child, target, parents, sizes)[1]
            terms, weights, kept, own, residual = least_squares(
                entry[1], view, target, parents, sizes
            )
            if own.size:
                noise, extra = shifted_cost(
                    entry[1], child, target, environment, terms, weights[0], kept, own[0],
                    residual[0], bars, np.empty((levels, 5)), np.empty(own.shape[1]),
                )  # fmt: skip
                root = root_cost(entry[1], view, target, own)
                answer[0] = min(answer[0], noise - root + charge + extra)
