"""Columns that are computed from others, exactly or to within rounding, or that repeat one.

Such a relation has no noise, so no likelihood can weigh it against the other edges, and every way
of writing it fits alike. It is settled before the search.
"""

from collections.abc import Callable, Container, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, partial
from itertools import combinations
from typing import Any

import numpy as np

from castle_rit.values.blocks import Block, complete_mask, subsample
from castle_rit.values.evidence import Computation
from castle_rit.values.graphs import is_dag
from castle_rit.values.knowledge import Constraints
from castle_rit.values.sizes import SAMPLE_ROWS

# In a table with gaps, fewer complete rows than this would agree by chance.
COMPLETE_ROWS = 60
# A relation leaves less than this share of a column's variance. Coarser columns agree by chance.
TIGHT = 0.01
# Its error may have this many times the variance that rounding each column would give.
SLACK = 1.5


@dataclass(frozen=True)
class _Columns:
    concepts: list[int]
    values: np.ndarray
    """(columns, rows), centred and of length 1."""
    rounding: Sequence[Callable[[], float]]

    @cached_property
    def errors(self) -> np.ndarray:
        """The variance of each one's rounding, on that scale. Most tables never need it."""
        return np.array([error() for error in self.rounding])

    def without(self, concepts: Container[int]) -> _Columns:
        at = [c for c, j in enumerate(self.concepts) if j not in concepts]
        return _Columns(
            [self.concepts[c] for c in at], self.values[at], [self.rounding[c] for c in at]
        )


def computations(
    blocks: Sequence[Block], constraints: Constraints, given: np.ndarray
) -> list[Computation]:
    """`given` is each concept's place in the user's table: an original precedes its copy."""
    complete = complete_mask(blocks)
    if max(COMPLETE_ROWS, 2 * len(blocks)) <= complete.sum() < len(complete):
        blocks = [block.take(complete) for block in blocks]
    sample, order = subsample(blocks, SAMPLE_ROWS), np.argsort(given).tolist()
    found: dict[int, Computation] = {}
    dag = constraints.required.copy()

    def accept(members: list[int], formula: Any, choices: int | None = None) -> None:
        """Take the first of `members` that may be computed from the rest."""
        for child in members[:choices]:
            parents = [j for j in members if j != child]
            joined, tied = dag.copy(), (dag | constraints.linked)[:, child].nonzero()[0]
            joined[parents, child] = True
            possible = constraints.allowed[parents, child].all() and set(tied) <= set(parents)
            if possible and child not in found and is_dag(joined):
                found[child], dag[:] = Computation(child, tuple(sorted(parents)), formula), joined
                return

    for pair in _recodings(blocks, order):
        accept(pair, "copy")
    for pair in _nestings(blocks):
        accept(pair, "function", 1)
    plain, logged = (_columns(sample, order, logs) for logs in (False, True))
    for columns, formula in (plain, "sum"), (logged, "product"):
        for members in _relations(columns.without(found)):
            accept(members, formula if len(members) > 2 else "copy")
    for pair in _logarithms(plain.without(found), logged.without(found)):
        accept(sorted(pair, key=order.index, reverse=True), "copy")
    for pair in _near_copies(sample, plain.without(found)):
        accept(pair, "copy")
    return list(found.values())


def constrained(constraints: Constraints, found: Sequence[Computation]) -> Constraints:
    """Each computed column has its inputs as its only parents, and a copy has no effects."""
    allowed, required = constraints.allowed.copy(), constraints.required.copy()
    for child, _, formula in found:
        allowed[:, child] = False
        allowed[child] &= formula != "copy" or (required | constraints.linked)[child]
    for child, parents, _ in found:
        allowed[parents, child] = required[parents, child] = True
    linked = constraints.linked & ~required & ~required.T
    return Constraints.checked(required, ~allowed, linked, range(len(allowed)), constraints.later)


def _recodings(blocks: Sequence[Block], order: list[int]) -> Iterator[list[int]]:
    """Pairs of concepts whose levels match one to one, the later first."""
    seen: dict[bytes, int] = {}
    for j in order:
        if (codes := blocks[j].codes) is not None and np.ptp(codes):
            first = np.empty(len(blocks[j].levels), np.int64)
            first[codes[::-1]] = np.arange(len(codes))[::-1]
            if (original := seen.setdefault(first[codes].tobytes(), j)) != j:
                yield [j, original]


def _nestings(blocks: Sequence[Block]) -> Iterator[list[int]]:
    """A category, then a finer one that settles it, where their table is too large to fit."""
    coded = [(len(b.levels), j, b.codes) for j, b in enumerate(blocks) if b.codes is not None]
    for (few, outer, groups), (many, inner, codes) in combinations(sorted(coded), 2):
        if few * many > len(codes) / 10 > many / 4 and few > 2:
            group_of = np.empty(many, groups.dtype)
            group_of[codes] = groups
            if (group_of[codes] == groups).all() and 2 * np.bincount(groups).max() < len(codes):
                yield [outer, inner]


def _columns(blocks: Sequence[Block], concepts: list[int], logs: bool) -> _Columns:
    kept, rows, errors = [], [], []
    for j in concepts:
        block = blocks[j]
        if block.is_scalar or (block.kind == "categorical" and len(block.levels) == 2):
            column = block.raw[:, 0].astype(float)
            if np.ptp(column / block.units) > 0 and (column.min() > 0 or not logs):
                scaled = np.log(column) if logs else column / block.units
                length = float(np.linalg.norm(centred := scaled - scaled.mean()))
                kept.append(j)
                rows.append(centred / length)
                errors.append(
                    cache(partial(_rounding, column, column if logs else block.units, length))
                )
    return _Columns(kept, np.reshape(rows, (len(kept), len(blocks[0].values))), errors)


def _rounding(column: np.ndarray, units: np.ndarray, length: float) -> float:
    return float(np.sum((_steps(column) / units) ** 2) / 12 / length**2)


def _steps(column: np.ndarray) -> np.ndarray:
    """The precision of each cell: a common grid, so many digits, or that of a float."""
    sizes, some = np.abs(column), column[:200]
    steps = np.full(len(column), 1e-14 * sizes.max())
    gap = np.diff(np.unique(column)).min()
    digits = np.logspace(0, 9, 10)
    powers = 10 ** np.floor(np.log10(np.maximum(sizes, 1e-300)))
    for grids, cells in ([gap], some - some[0]), (powers.max() / digits, some):
        multiples = cells / np.maximum(grids, 1e-11 * sizes.max())[:, None]
        if (fits := (np.abs(multiples - multiples.round()) < 1e-3).all(axis=1)).any():
            steps = np.maximum(steps, grids[np.argmax(fits)])
    multiples = some / powers[:200] * digits[:, None]
    if (fits := (np.abs(multiples - multiples.round()) < 1e-3).all(axis=1)).any():
        steps = np.maximum(steps, powers / digits[np.argmax(fits)])
    if sizes.max() < np.finfo(np.float32).max and (column.astype(np.float32) == column).all():
        steps = np.maximum(steps, sizes * 2.0**-22)
    return steps


def _relations(columns: _Columns) -> Iterator[list[int]]:
    """The concepts of each linear relation, the likeliest to be computed first."""
    count, rows = columns.values.shape
    most = min(count, rows // 2)
    basis, inverse, kept = np.empty((most, rows)), np.zeros((most, most)), list[int]()
    for c, column in enumerate(columns.values):
        size = len(kept)
        loadings = basis[:size] @ column
        left = column - loadings @ basis[:size]
        if left @ left < TIGHT:  # a second pass restores the digits that the first cancelled
            more = basis[:size] @ left
            loadings, left = loadings + more, left - more @ basis[:size]
        weights, error = loadings @ inverse[:size, :size], left @ left
        if error < TIGHT and error < SLACK * (
            weights**2 @ columns.errors[kept] + columns.errors[c]
        ):
            # A column takes part if leaving it out would at least double the error.
            needed = weights**2 / np.sum(inverse[:size, :size] ** 2, axis=0) > max(error, 1e-28)
            if members := _ranked(columns, [*np.compress(needed, kept), c]):
                yield members
                continue
        if size < most and error > 1e-28:
            basis[size], norm = left / np.sqrt(error), np.sqrt(error)
            inverse[size, :size], inverse[size, size] = -weights / norm, 1 / norm
            kept.append(c)


def _ranked(columns: _Columns, members: list[int]) -> list[int]:
    """Their concepts, if they do make a relation.

    The computed one is reproduced to within its own rounding, is no coarser than the others,
    and leaves the others least related.
    """
    values, errors = columns.values[members], columns.errors[members]
    _, singular, turn = np.linalg.svd(np.linalg.qr(values.T, "r"))
    error, weights = singular[-1] ** 2, turn[-1] ** 2
    # Two-valued columns are exact, so they get no allowance for rounding. Otherwise "a or b" would
    # pass for a + b wherever the two are seldom true together.
    is_rounded = [len(members) == 2 or len(np.unique(own)) > 2 for own in values]
    rounding = weights @ (errors * is_rounded) + 1e-20
    if len(members) < 2 or error > min(SLACK * rounding, TIGHT * weights.max()):
        return []
    keys = []
    for k, member in enumerate(members):
        others = np.delete(values, k, axis=0)
        dependence = -np.linalg.slogdet(others @ others.T)[1]
        reproduced = error < min(SLACK * errors[k], TIGHT) * weights[k] or len(members) == 2
        is_coarse = errors[k] * weights[k] > 4 * (errors * weights).min() + 1e-20
        keys.append((not reproduced, is_coarse and len(members) > 2, round(dependence, 6), -member))
    return [columns.concepts[-key[-1]] for key in sorted(keys)]


def _logarithms(plain: _Columns, logged: _Columns) -> Iterator[list[int]]:
    """Pairs of which one is the other's logarithm."""
    correlations = plain.values @ logged.values.T
    for a, b in np.argwhere(1 - correlations**2 < TIGHT):
        left = plain.values[a] - correlations[a, b] * logged.values[b]
        pair = [plain.concepts[a], logged.concepts[b]]
        if pair[0] != pair[1] and left @ left < SLACK * (plain.errors[a] + logged.errors[b]):
            yield pair


def _near_copies(blocks: Sequence[Block], columns: _Columns) -> Iterator[list[int]]:
    """Pairs that agree to within one step of the coarser, such as a dial's setting and a sensor's
    reading of it. The one with more distinct values is the reading, and is yielded first.
    """
    misfits = np.maximum(1 - (columns.values @ columns.values.T) ** 2, 1e-13)
    for pair in np.argwhere(np.triu(misfits < TIGHT, 1)):
        if misfits[tuple(pair)] < 12 * columns.errors[pair].max():
            concepts = [columns.concepts[c] for c in pair[::-1]]
            yield sorted(concepts, key=lambda j: -len(np.unique(blocks[j].raw)))
