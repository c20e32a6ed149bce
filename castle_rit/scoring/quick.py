"""The score that explores: the mechanisms that are wholly compiled."""

from functools import cache

import numpy as np

from castle_rit._runtime.compiled import callback
from castle_rit._runtime.native import array_at, call, directory_of
from castle_rit.mechanisms.additive import SCALE_PARAMETERS, noise_costs
from castle_rit.mechanisms.arrays import BASE_CHARGE, DISCRETE, FORM, PARAMETER, Arrays, opened
from castle_rit.mechanisms.design import Design
from castle_rit.mechanisms.gram import SAVING, regress
from castle_rit.mechanisms.rows import least_squares
from castle_rit.mechanisms.scales import RANKS
from castle_rit.mechanisms.shifted import shift_charges
from castle_rit.mechanisms.table import tabulate
from castle_rit.mechanisms.table_savings import table_savings
from castle_rit.scoring.regimes import answer_by_regime
from castle_rit.scoring.rows_of_marks import gather_parents, view_differs
from castle_rit.search.score import promise


class QuickScore:
    """Categories in the mask `labels` get tables among themselves, and numbers additive noise.

    Elsewhere, least squares stands in for the likelihood.
    """

    def __init__(self, arrays: Arrays, labels: np.ndarray | None = None) -> None:
        self._arrays = arrays  # kept alive, since the directory holds only addresses
        self._directory = directory_of(arrays)
        self._entry = np.array([_compiled(_answer).address, self._directory.ctypes.data])
        self._context = self._entry
        self.entries = np.tile(self._entry, (arrays.views.shape[1], 1))
        if labels is not None and labels.sum() > 1:
            self.entries[labels] = _compiled(_answer_by_table).address, self._entry.ctypes.data

    @classmethod
    def of(cls, design: Design) -> "QuickScore":
        """With tables for the categories and, given environments, shifts for the numbers."""
        score = cls(design.arrays, design.is_label)
        if design.regimes:
            charges = design.kept(shift_charges)
            score._context = np.append(score._entry, [design.regimes.concept, charges.ctypes.data])
            entry = _compiled(answer_by_regime).address, score._context.ctypes.data
            score.entries[[block.is_scalar for block in design.blocks]] = entry
        return score

    def check(self) -> None:
        pass


_compiled = cache(callback)


def _answer(handle: int, child: int, marks: int, cost: int) -> None:
    arrays = opened(handle)
    views, base_charge = arrays.views, arrays.numbers[0, BASE_CHARGE]
    row = array_at(marks, views.shape[1], np.int8)
    parents = np.empty(len(row), np.int64)
    count = gather_parents(row, parents)
    parents, sizes = parents[:count], np.empty(count, np.int64)
    offers, best = np.empty((0 if cost else len(row), 3)), 0.0 if cost and not count else np.inf
    for view in range(len(views) if best else 0):
        target = views[view, child]
        if not view_differs(views, view, child, parents):
            continue
        for j in range(len(offers)):
            offers[j, 2] = 0.0
        gain, charge, _ = regress(
            handle,
            view,
            child,
            target,
            parents,
            sizes,
            offers[:0],
            offers[: 0 if view else len(offers)],
        )
        value = charge - gain + SCALE_PARAMETERS * arrays.numbers[0, PARAMETER] * (view == RANKS)
        if cost and arrays.spans[target, FORM] != DISCRETE and (view != RANKS or value < best):
            _, _, _, own, residual = least_squares(handle, view, target, parents, sizes)
            conditional, root = noise_costs(handle, view, target, own, residual)
            value = conditional - root + charge
        if not cost and view and value < best + base_charge:
            regress(handle, view, child, target, parents, sizes, offers[:0], offers)
        for j in range(len(offers) if value < best + base_charge else 0):
            if j != child and offers[j, SAVING] > 0:
                size = promise(offers[j, SAVING], offers[j, SAVING] > 3 * base_charge)
                row[j] = min(row[j], -size) if row[j] < 0 else max(row[j], size)
        best = min(best, value)
    if cost:
        array_at(cost, 1, np.float64)[0] = best


def _answer_by_table(context: int, child: int, marks: int, cost: int) -> None:
    """`context` is the address of the entry that answers where a table cannot."""
    entry = array_at(context, 2, np.int64)
    arrays = opened(entry[1])
    row, labels = array_at(marks, arrays.views.shape[1], np.int8), True
    parents = np.empty(len(row), np.int64)
    count = gather_parents(row, parents)
    for j in parents[:count]:
        labels &= arrays.levels[0, j] == arrays.views[0, j]
    if cost and count and labels:
        answer = array_at(cost, 1, np.float64)
        answer[0] = tabulate(entry[1], child, parents[:count])[0]
        if answer[0] < np.inf:
            return
    call(entry[0], entry[1], child, marks, cost)
    if labels and not cost:  # least squares misses interactions, and takes their proxies for causes
        savings = np.empty(len(row))
        for j in range(len(row)):
            savings[j] = 0.0
        is_full = table_savings(entry[1], child, parents[:count], savings)
        for j in range(len(row) if is_full else 0):
            if row[j] < 0:
                row[j] = min(row[j], -promise(-np.inf, False))
            elif j != child and savings[j] > 0:
                row[j] = max(row[j], promise(savings[j], True))
