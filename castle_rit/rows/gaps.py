"""Fills the gaps with draws from the mechanisms of a first graph: stochastic EM.

A draw, unlike a best guess, leaves each relation as strong as the cells that are seen make it.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri

from castle_rit._runtime.threads import ALONE, Workers
from castle_rit.features.design import Design
from castle_rit.fitting.family import Mechanism
from castle_rit.models.conditional import Conditional
from castle_rit.rows.copula import first_draw
from castle_rit.rows.sample import Sample
from castle_rit.search.full import FullScore
from castle_rit.search.stages import rough_graph
from castle_rit.values.blocks import Block
from castle_rit.values.graphs import Edge, grow_dag, parents_of
from castle_rit.values.knowledge import Constraints
from castle_rit.values.series import left_by
from castle_rit.values.sizes import LONG_ROWS

# Each round learns a graph and draws each gap. A cell is drawn among this many candidates: once
# from its whole column, and once from within this many deviations of its rank.
ROUNDS = 3
CANDIDATES = 20
NEARBY = 0.15
# The graph that fills the gaps has cheaper edges, since one that it lacks fades in the filled rows.
FILLING_PENALTY = 0.4
# Where one filling is not enough, there are this many.
DRAWS = 8


class _Factor(NamedTuple):
    members: tuple[int, ...]
    """The child, then its parents."""
    conditional: Conditional
    margin: Conditional

    @classmethod
    def of(cls, fit: Mechanism) -> _Factor:
        return cls((fit.family.child, *fit.family.parents), fit.conditional(), fit.margin())


def completed(sample: Sample, constraints: Constraints, workers: Workers) -> Sample:
    if not sample.has_gaps:
        return sample
    (sample, rng), dag = _first_drawn(sample), None
    for _ in range(ROUNDS):
        design = _design(sample)
        dag = rough_graph(design, constraints, dag, workers)
        sample = _redrawn(sample, design, dag, rng, workers)
    return sample


def fillings(sample: Sample, links: Iterable[Edge], count: int) -> Iterator[tuple[Block, ...]]:
    """So many in turn, each from a graph as fitted on the last. A whole table has only one.

    The graph has the `links`, since a relation that it lacked would fade in the filled rows.
    """
    if not sample.has_gaps:
        yield sample.blocks
        return
    (sample, rng), free = _first_drawn(sample), Constraints.none(sample.size)
    required = grow_dag(free.required, links)
    rules = Constraints.checked(required, free.required, free.linked, range(sample.size))
    dag = rough_graph(_design(sample), sample.constraints(rules), None, ALONE)
    for turn in range(-ROUNDS - 1, count):  # the negative turns are a burn-in
        sample = _redrawn(sample, _design(sample), dag, rng, ALONE)
        if turn >= 0:
            yield sample.blocks


def filled_by(sample: Sample, dag: np.ndarray, workers: Workers) -> Sample:
    """With the gaps drawn from the mechanisms of a graph that is known."""
    if not sample.has_gaps:
        return sample
    sample, rng = _first_drawn(sample)
    for _ in range(ROUNDS):
        sample = _redrawn(sample, _design(sample), dag, rng, workers)
    return sample


def _design(sample: Sample) -> Design:
    return sample.design(FILLING_PENALTY, whole=False)


def _first_drawn(sample: Sample) -> tuple[Sample, np.random.Generator]:
    rng = np.random.default_rng(0)  # one table has one filling, whatever the seed
    return replace(sample, blocks=tuple(first_draw(sample.blocks, rng))), rng


def _redrawn(
    sample: Sample, design: Design, dag: np.ndarray, rng: np.random.Generator, workers: Workers
) -> Sample:
    score, children = FullScore(design), np.flatnonzero(dag.any(axis=0)).tolist()
    has_gaps = np.array([block.gaps is not None for block in sample.blocks])
    needed = [j for j in children if has_gaps[j] or has_gaps[dag[:, j]].any()]
    fits = list(workers.map(lambda j: _Factor.of(score.fit(j, parents_of(dag, j))), needed, "gaps"))
    cells = [block.cells.copy() for block in sample.blocks]
    for j, block in enumerate(sample.blocks):
        workers.tick("gaps")
        involved = [fit for fit in fits if j in fit.members]
        for c, gaps in enumerate(() if block.gaps is None else block.gaps.T):
            if gaps.any():
                _redraw(sample, cells, j, c, np.flatnonzero(gaps), involved, rng)
    blocks = (b if b.gaps is None else b.with_cells(own) for b, own in zip(sample.blocks, cells))
    return replace(sample, blocks=tuple(blocks))


def _redraw(
    sample: Sample,
    cells: list[np.ndarray],
    j: int,
    c: int,
    gaps: np.ndarray,
    fits: Sequence[_Factor],
    rng: np.random.Generator,
) -> None:
    """Draw the gaps in column c of block j again, given the mechanisms that it takes part in."""
    column, n = cells[j][:, c], sample.rows
    ordered, prior = np.sort(column), _prior(sample, cells, j, c)
    is_smooth = not sample.blocks[j].levels and np.count_nonzero(np.diff(ordered)) > n / 2
    needed = {k for fit in fits for k in fit.members} | {j}

    def value_at(scores: np.ndarray) -> np.ndarray:
        places = (ndtr(scores) * n - 0.5).clip(0, n - 1)
        below = places.astype(int).clip(0, n - 2)
        part = places - below
        return (
            ordered[below] + part * (ordered[below + 1] - ordered[below])
            if is_smooth
            else ordered[below + (part > 0.5)]
        )

    for rows in np.array_split(gaps, len(gaps) // LONG_ROWS + 1):
        tried = {k: np.tile(cells[k][rows], (CANDIDATES, 1)) for k in needed}
        for spread in (None, NEARBY) if is_smooth else (None,):
            scores = rng.standard_normal((CANDIDATES, len(rows)))
            losses = np.zeros(scores.shape)
            if spread:
                now = ndtri((np.searchsorted(ordered, column[rows]).clip(0, n - 1) + 0.5) / n)
                scores = now + spread * (scores - scores[0])
                losses = scores**2 / 2
            values = np.vstack([column[rows], value_at(scores[1:])])
            tried[j][:, c] = values.ravel()
            losses += prior(rows, values) - rng.gumbel(size=losses.shape)
            for (child, *_), conditional, margin in fits:
                losses -= conditional.log_prob(tried, tried[child]).reshape(losses.shape)
                if child == j:  # the candidates come from its margin already
                    losses += margin.log_prob({}, tried[j]).reshape(losses.shape)
            column[rows] = values[np.argmin(losses, axis=0), range(len(rows))]


def _prior(
    sample: Sample, cells: list[np.ndarray], j: int, c: int
) -> Callable[[np.ndarray, np.ndarray], np.ndarray | float]:
    """What a normal law says of a cell, given the columns that no mechanism relates it to: the
    others of its concept or, for a lagged copy, the other copies.
    """
    block = sample.blocks[j]
    copies = range(sample.size, sample.size + len(sample.lagged)) if j >= sample.size else ()
    others = [
        np.delete(cells[j], c, axis=1),
        *(cells[k] for k in copies if k != j and sample.blocks[k].kind != "categorical"),
    ]
    if block.kind == "categorical" or not (inputs := np.hstack(others)).size:
        return lambda rows, values: 0.0
    column = cells[j][:, c].copy()
    left = left_by(inputs, column)
    centre = column.mean()
    whole = column.var() + 1e-12
    fitted = column - left
    part = left.var() + 1e-12
    return lambda rows, values: (
        (values - fitted[rows]) ** 2 / (2 * part) - (values - centre) ** 2 / (2 * whole)
    )
