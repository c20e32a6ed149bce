"""A first draw for each gap, from a normal law on the ranks of all the columns."""

from collections.abc import Sequence

import numpy as np
from scipy.special import ndtri

from castle_rit.values.blocks import Block, mid_ranks, standardise

# Gibbs sweeps, each of which draws every gap given the rest. Later rounds refine the result.
SWEEPS = 8
# A column has light tails if its kurtosis is under this. A normal law's is 3.
LIGHT_TAILS = 2.8


def first_draw(blocks: Sequence[Block], rng: np.random.Generator) -> list[Block]:
    parts = [_scores(block) for block in blocks]
    firsts = np.cumsum([0, *(part.shape[1] for part in parts)])
    scores, cells = np.asfortranarray(np.hstack(parts)), [block.cells.copy() for block in blocks]
    n, p = scores.shape
    start = _pairwise_covariance(blocks, scores)
    for sweep in range(SWEEPS):
        means = scores.mean(axis=0)
        covariance = start if sweep < 2 else scores.T @ scores / n - np.outer(means, means)
        # The ridge keeps a wide table from filling its gaps with chance.
        ridge = (1e-4 + (p / n) ** 2) * (covariance.diagonal() + 1e-6)
        precision = np.linalg.inv(covariance + np.diag(ridge))
        for block, first, own in zip(blocks, firsts, cells):
            for c, gaps in enumerate(() if block.gaps is None else block.gaps.T):
                rows = np.flatnonzero(gaps)
                at = first + (
                    np.arange(block.width) if block.kind == "categorical" else np.array([c])
                )
                spread = np.linalg.inv(precision[at[:, None], at])
                fitted = (
                    scores[rows[:, None], at] - (scores[rows] - means) @ precision[:, at] @ spread
                )
                if block.kind == "categorical":
                    own[rows, 0], scores[rows[:, None], at] = _draw_level(block, fitted, rng)
                else:
                    noise = np.sqrt(spread) * rng.standard_normal(fitted.shape)
                    scores[rows[:, None], at] = fitted + noise
    for block, first, own in zip(blocks, firsts, cells):
        for c, gaps in enumerate(
            () if block.gaps is None or block.kind == "categorical" else block.gaps.T
        ):
            own[gaps, c] = _values_at(own[~gaps, c], scores[gaps, first + c])
    return [
        block if block.gaps is None else block.with_cells(own) for block, own in zip(blocks, cells)
    ]


def _pairwise_covariance(blocks: Sequence[Block], scores: np.ndarray) -> np.ndarray:
    """From the rows that have both. Sweeps alone are slow where most of a column is missing."""
    seen = np.ones(scores.shape, np.float32)
    for block, own in zip(blocks, np.split(seen, np.cumsum([b.width for b in blocks]), axis=1)):
        own[:] = 1 if block.gaps is None else ~block.gaps
    counts = seen.T @ seen
    centred = (scores - (scores * seen).sum(axis=0) / counts.diagonal().clip(1)) * seen
    spectrum, axes = np.linalg.eigh(centred.T @ centred / (counts + 1))
    return axes * spectrum.clip(max(-spectrum[0], 0)) @ axes.T


def _scores(block: Block) -> np.ndarray:
    """A category's indicators; or normal scores among the cells that are seen, and 0 in the gaps.

    A column with light tails is only standardised, since normal scores would bend its lines.
    """
    if block.kind == "categorical":
        return block.indicators
    scores = np.zeros(block.values.shape)
    for c, column in enumerate(block.values.T):
        seen = slice(None) if block.gaps is None else ~block.gaps[:, c]
        _, index, counts = np.unique(column[seen], return_inverse=True, return_counts=True)
        plain = standardise(column[seen][:, None])[:, 0]
        is_light = len(counts) > 10 and np.mean(plain**4) < LIGHT_TAILS
        normal = ndtri(mid_ranks(counts))
        scores[seen, c] = plain if is_light else normal[index]
    return scores


def _draw_level(
    block: Block, shares: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Codes and their indicators, from the fitted indicators. Rare levels keep their stand-ins."""
    assert block.codes is not None and block.gaps is not None
    has_rows = np.isin(range(block.width + 1), block.codes)
    chances = np.column_stack([1 - shares.sum(axis=1), shares]).clip(0) * has_rows
    ends = np.cumsum(chances + 1e-12, axis=1)
    codes = (ends < rng.random((len(ends), 1)) * ends[:, -1:]).sum(axis=1)
    rare = np.maximum(block.codes[block.gaps[:, 0]], block.width)
    indicators = codes[:, None] == np.arange(1, block.width + 1)
    return np.where(codes == block.width, rare, codes), indicators


def _values_at(seen: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """The values that have these normal scores. A column with ties gets only values that it has."""
    values, counts = np.unique(seen, return_counts=True)
    if len(values) < len(seen) / 2:
        return values[np.searchsorted(ndtri(np.cumsum(counts)[:-1] / len(seen)), scores)]
    knots = ndtri(mid_ranks(counts))
    # Gaps that depend on another column may lie beyond all that is seen.
    beyond = (scores - scores.clip(knots[0], knots[-1])) * seen.std()
    return np.interp(scores, knots, values) + beyond
