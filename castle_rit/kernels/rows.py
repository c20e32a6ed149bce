"""Compiled passes over the rows: a regression's residuals, and covariances with every feature."""

import numpy as np

from castle_rit.kernels.arrays import (
    APART,
    BULK,
    CELLS,
    CURVED,
    LINE,
    START,
    STOP,
    VOID,
    VOIDS,
    WIDTH,
    opened,
)
from castle_rit.kernels.compiling import compiled, inner
from castle_rit.kernels.elementary import solve
from castle_rit.kernels.signatures import Indices, Matrix

# A residual is an outlier beyond this many times the mean size: 4 deviations, if they are normal.
OUTLYING = 5.0


@compiled
def least_squares(
    handle: int, view: int, target: int, parents: Indices, sizes: Indices
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Fit `target` on the rows that the family does not set aside.

    Returns the terms; their weights, (width, terms + 1) with the intercept last; those rows (none
    if it is all); and on them the target and its residual, each (width, rows).
    """
    arrays = opened(handle)
    spans, versions, n = arrays.spans, arrays.views[view], arrays.aside.shape[1]
    width, count, gaps = spans[target, WIDTH], 0, spans[target, APART]
    for k in range(len(parents)):
        count += sizes[k]
        gaps += spans[versions[parents[k]], VOIDS]
    terms, at = np.empty(count + width, np.int64), 0
    for k in range(len(parents) + 1):
        for f in range(sizes[k] if k < len(parents) else width):
            terms[at] = spans[versions[parents[k]] if k < len(parents) else target, START] + f
            at += 1
    size = len(terms)
    moments, sums, row = np.empty((size, size)), np.empty(size), np.empty(size)
    for a in range(size):
        sums[a] = n * arrays.means[0, terms[a]]
        for b in range(size):
            moments[a, b] = (
                n * arrays.gram[terms[a], terms[b]] + sums[a] * arrays.means[0, terms[b]]
            )
    kept, m = np.empty(n if gaps else 0, np.int64), 0 if gaps else n
    for i in range(len(kept)):
        kept[i] = arrays.aside[target, i]
    for parent in parents:
        if spans[versions[parent], VOIDS]:
            aside = arrays.aside[versions[parent]]
            for i in range(n):
                kept[i] |= aside[i] & VOID
    for i in range(len(kept)):
        if kept[i]:
            _remove(handle, terms, i, row, sums, moments)
        else:
            kept[m] = i
            m += 1
    covariance = np.empty((count, size))
    weights = np.empty((width, count + 1))
    own = np.empty((width, m))
    residual = np.empty((width, m))
    fitted, table, left = np.empty(n), np.empty(int(arrays.numbers[0, CELLS])), max(m, 1)
    for turn in range(2):
        for a in range(count):
            for b in range(size):
                covariance[a, b] = (moments[a, b] - sums[a] * sums[b] / left) / n
        solve(covariance, count)
        for k in range(width):
            mean = sums[count + k]
            for a in range(count):
                weights[k, a] = covariance[a, count + k]
                mean -= weights[k, a] * sums[a]
            weights[k, count] = mean / left
            _combine(handle, terms[:count], weights[k], table, fitted)
            values = arrays.values[arrays.features[0, terms[count + k]]]
            mine, rest = own[k], residual[k]
            if gaps:
                for i in range(m):
                    mine[i], rest[i] = values[kept[i]], values[kept[i]] - fitted[kept[i]]
            else:
                for i in range(m):
                    mine[i], rest[i] = values[i], values[i] - fitted[i]
        if turn or view != BULK:
            break
        # Where there are gross errors, smaller ones lie inside the fences. Refit without those.
        bar, rest = 0.0, residual[0]
        for i in range(m):
            bar += OUTLYING * abs(rest[i]) / m
        for i in range(m):
            if abs(rest[i]) > bar:
                _remove(handle, terms, kept[i] if gaps else i, row, sums, moments)
                left -= 1
        if left >= m:
            break
    return terms[:count], weights, kept[:m], own, residual


@inner
def _remove(
    handle: int, terms: np.ndarray, i: int, row: np.ndarray, sums: np.ndarray, moments: np.ndarray
) -> None:
    """Take row i out of the terms' sums and moments."""
    arrays = opened(handle)
    for a in range(len(terms)):
        column, form = arrays.features[0, terms[a]], arrays.features[1, terms[a]]
        if form == LINE:
            row[a] = arrays.values[column, i]
        else:
            cell = arrays.bins[column, i]
            row[a] = arrays.curves[terms[a], cell] if form == CURVED else 1.0 * (cell == form)
    for a in range(len(terms)):
        if row[a] != 0:
            weight, line = row[a], moments[a]
            sums[a] -= weight
            for b in range(len(terms)):
                line[b] -= weight * row[b]


@inner
def _combine(
    handle: int, terms: np.ndarray, weights: np.ndarray, table: np.ndarray, out: np.ndarray
) -> None:
    """The weighted sum of the terms. A column's curves or levels are summed first, as a table."""
    arrays = opened(handle)
    columns, forms = arrays.features[0], arrays.features[1]
    for i in range(len(out)):
        out[i] = weights[-1]
    pending = False
    for a in range(len(terms)):
        term, weight = terms[a], weights[a]
        if forms[term] == LINE:
            values = arrays.values[columns[term]]
            for i in range(len(out)):
                out[i] += weight * values[i]
            continue
        if not pending:
            for cell in range(len(table)):
                table[cell] = 0.0
        if forms[term] == CURVED:
            curve = arrays.curves[term]
            for cell in range(len(curve)):
                table[cell] += weight * curve[cell]
        else:
            table[forms[term]] = weight
        pending = a + 1 < len(terms) and columns[terms[a + 1]] == columns[term]
        if not pending:
            bins = arrays.bins[columns[term]]
            for i in range(len(out)):
                out[i] += table[bins[i]]


@compiled
def expand(handle: int, terms: Indices, rows: Indices) -> np.ndarray:
    """These features in these rows, (terms, rows)."""
    arrays, features = opened(handle), np.empty((len(terms), len(rows)))
    for a in range(len(terms)):
        column, form = arrays.features[0, terms[a]], arrays.features[1, terms[a]]
        out, curve = features[a], arrays.curves[terms[a]]
        if form == LINE:
            values = arrays.values[column]
            for i in range(len(rows)):
                out[i] = values[np.uint64(rows[i])]
        else:
            bins = arrays.bins[column]
            for i in range(len(rows)):
                cell = bins[np.uint64(rows[i])]
                out[i] = curve[cell] if form == CURVED else 1.0 * (cell == form)
    return features


@compiled
def covariances(handle: int, view: int, targets: Matrix, curved: bool) -> np.ndarray:
    """Each centred target's covariance with the view's features; with curves only if `curved`."""
    arrays = opened(handle)
    columns, forms, n = arrays.features[0], arrays.features[1], targets.shape[1]
    result, table = np.empty((len(targets), len(forms))), np.empty(int(arrays.numbers[0, CELLS]))
    for k in range(len(targets)):
        target, summed = targets[k], -1
        for f in range(len(forms)):
            result[k, f] = 0.0
        for version in arrays.views[view]:
            for f in range(arrays.spans[version, START], arrays.spans[version, STOP]):
                total = 0.0
                if forms[f] == LINE:
                    values = arrays.values[columns[f]]
                    for i in range(n):
                        total += values[i] * target[i]
                elif curved or forms[f] != CURVED:
                    if summed != columns[f]:
                        summed, bins = columns[f], arrays.bins[columns[f]]
                        for cell in range(len(table)):
                            table[cell] = 0.0
                        for i in range(n):
                            table[bins[i]] += target[i]
                    if forms[f] == CURVED:
                        curve = arrays.curves[f]
                        for cell in range(len(curve)):
                            total += curve[cell] * table[cell]
                    else:
                        total = table[forms[f]]
                result[k, f] = total / n
    return result
