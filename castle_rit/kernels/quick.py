"""The quick score's answers to the search, as C functions."""

import numpy as np

from castle_rit.kernels.addresses import array_at, call
from castle_rit.kernels.arrays import BASE_CHARGE, DISCRETE, FORM, PARAMETER, RANKS, opened
from castle_rit.kernels.gram import SAVING, offers, regress
from castle_rit.kernels.marks import gather_parents, mark_size, view_differs
from castle_rit.kernels.noise import SCALE_PARAMETERS, noise_costs
from castle_rit.kernels.rows import least_squares
from castle_rit.kernels.table_savings import table_savings
from castle_rit.kernels.tables import tabulate


def answer(handle: int, child: int, marks: int, cost: int) -> None:
    """Under additive noise. `Score.entries` in search/score.py says what the arguments are."""
    arrays = opened(handle)
    views, base_charge = arrays.views, arrays.numbers[0, BASE_CHARGE]
    row = array_at(marks, views.shape[1], np.int8)
    parents = np.empty(len(row), np.int64)
    count = gather_parents(row, parents)
    parents, sizes = parents[:count], np.empty(count, np.int64)
    best = 0.0 if cost and not count else np.inf
    for view in range(len(views) if best else 0):
        target = views[view, child]
        if not view_differs(views, view, child, parents):
            continue
        gain, charge = regress(handle, view, child, target, parents, sizes)
        value = charge - gain + SCALE_PARAMETERS * arrays.numbers[0, PARAMETER] * (view == RANKS)
        if cost and arrays.spans[target, FORM] != DISCRETE and (view != RANKS or value < best):
            _, _, _, own, residual = least_squares(handle, view, target, parents, sizes)
            conditional, root = noise_costs(handle, view, target, own, residual)
            value = conditional - root + charge
        if not cost and value < best + base_charge:
            found = offers(handle, view, child, target, parents, arrays.gram[:0])
            for j in range(len(row)):
                if j != child and found[j, SAVING] > 0:
                    size = mark_size(found[j, SAVING], found[j, SAVING] > 3 * base_charge)
                    row[j] = min(row[j], -size) if row[j] < 0 else max(row[j], size)
        best = min(best, value)
    if cost:
        array_at(cost, 1, np.float64)[0] = best


def answer_by_table(context: int, child: int, marks: int, cost: int) -> None:
    """`context` is the address of the entry that answers where a table cannot."""
    entry = array_at(context, 2, np.int64)
    arrays = opened(entry[1])
    row, labels = array_at(marks, arrays.views.shape[1], np.int8), True
    parents = np.empty(len(row), np.int64)
    count = gather_parents(row, parents)
    for j in parents[:count]:
        labels &= arrays.levels[0, j] == arrays.views[0, j]
    if cost and count and labels:
        found = array_at(cost, 1, np.float64)
        found[0] = tabulate(entry[1], child, parents[:count])[0]
        if found[0] < np.inf:
            return
    call(entry[0], entry[1], child, marks, cost)
    if labels and not cost:  # least squares misses interactions, and takes their proxies for causes
        savings = np.empty(len(row))
        for j in range(len(row)):
            savings[j] = 0.0
        is_full = table_savings(entry[1], child, parents[:count], savings)
        for j in range(len(row) if is_full else 0):
            if row[j] < 0:
                row[j] = min(row[j], -mark_size(-np.inf, False))
            elif j != child and savings[j] > 0:
                row[j] = max(row[j], mark_size(savings[j], True))
