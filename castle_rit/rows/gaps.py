"""Fills the gaps with draws from the mechanisms of a first graph: stochastic EM.

A draw, unlike a best guess, leaves each relation as strong as the cells that are seen make it.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
from scipy.special import ndtr, ndtri

from castle_rit._runtime.threads import Workers
from castle_rit.mechanisms.family import Mechanism
from castle_rit.rows.copula import first_draw
from castle_rit.rows.sample import Sample
from castle_rit.scoring.full import FullScore
from castle_rit.scoring.stages import rough_graph
from castle_rit.values.blocks import Block
from castle_rit.values.graphs import parents_of
from castle_rit.values.knowledge import Constraints
from castle_rit.values.series import left_by

# Each round learns a graph and draws from it. A cell is drawn among this many candidates: once
# from its whole column, and once from within this many deviations of its rank.
ROUNDS = 2
CANDIDATES = 12
NEARBY = 0.15
# The graph that fills the gaps has cheaper edges, since one that it lacks fades in the filled rows.
LENIENCE = 0.6
CHUNK = 5000

Cells = list[np.ndarray]


def completed(sample: Sample, constraints: Constraints, seed: int, workers: Workers) -> Sample:
    if all(block.gaps is None for block in sample.blocks):
        return sample
    rng, dag = np.random.default_rng(seed), None
    sample = replace(sample, blocks=tuple(first_draw(sample.blocks, rng)))
    for _ in range(ROUNDS):
        design = sample.design(LENIENCE, whole=False)
        dag, score = rough_graph(design, constraints, dag, workers), FullScore(design)
        children = dag.any(axis=0).nonzero()[0].tolist()
        fits = dict(
            zip(children, workers.map(lambda j: score.fit(j, parents_of(dag, j)), children, "gaps"))
        )  # noqa: B023
        cells = [block.cells.copy() for block in sample.blocks]
        for j in [*range(len(cells))] * 2:
            workers.tick("gaps")
            _redraw(
                sample,
                cells,
                j,
                [fit for child, fit in fits.items() if child == j or dag[j, child]],
                rng,
            )
        blocks = (
            b if b.gaps is None else b.with_cells(own) for b, own in zip(sample.blocks, cells)
        )
        sample = replace(sample, blocks=tuple(blocks))
    return sample


def _redraw(
    sample: Sample, cells: Cells, j: int, fits: Sequence[Mechanism], rng: np.random.Generator
) -> None:
    """Draw the gaps of block j again, given the mechanisms that it takes part in."""
    block = sample.blocks[j]
    for c, gaps in enumerate(() if block.gaps is None else block.gaps.T):
        column, n = cells[j][:, c], len(gaps)
        ordered, prior = np.sort(column), _prior(sample, cells, j, c)
        is_smooth = not block.levels and np.count_nonzero(np.diff(ordered)) > n / 2

        def value_at(scores: np.ndarray) -> np.ndarray:
            places = ndtr(scores) * n - 0.5
            return (
                np.interp(places, np.arange(n), ordered)
                if is_smooth
                else ordered[places.round().astype(int).clip(0, n - 1)]
            )  # noqa: B023

        for rows in (
            np.array_split(np.flatnonzero(gaps), gaps.sum() // CHUNK + 1) if gaps.any() else ()
        ):
            needed = {k for fit in fits for k in (fit.family.child, *fit.family.parents)} | {j}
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
                losses += prior(rows, values)
                for fit in fits:
                    inputs = {k: tried[k] for k in fit.family.parents}
                    losses += fit.losses_at(inputs, tried[fit.family.child]).reshape(losses.shape)
                column[rows] = values[
                    np.argmin(losses - rng.gumbel(size=losses.shape), axis=0), range(len(rows))
                ]


def _prior(
    sample: Sample, cells: Cells, j: int, c: int
) -> Callable[[np.ndarray, np.ndarray], np.ndarray | float]:
    """What a normal law says of a cell, given the columns that no mechanism relates it to: the
    others of its concept or, for a lagged copy, the other copies.
    """
    block: Block = sample.blocks[j]
    copies = range(sample.size, sample.size + len(sample.lagged)) if j >= sample.size else ()
    others = [
        np.delete(cells[j], c, axis=1),
        *(cells[k] for k in copies if k != j and sample.blocks[k].kind != "categorical"),
    ]
    if block.kind == "categorical" or not (inputs := np.hstack(others)).size:
        return lambda rows, values: 0.0
    column = cells[j][:, c].copy()
    left = left_by(inputs, column)
    centre, whole, fitted, part = (
        column.mean(),
        column.var() + 1e-12,
        column - left,
        left.var() + 1e-12,
    )
    return lambda rows, values: (
        (values - fitted[rows]) ** 2 / (2 * part) - (values - centre) ** 2 / (2 * whole)
    )
