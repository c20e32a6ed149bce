"""Groups of concepts that explain a child only together, so that no single step finds them."""

import numpy as np

from castle_rit.features.design import Design
from castle_rit.fitting.joint import MAX_COLUMNS
from castle_rit.kernels.arrays import RANKS
from castle_rit.search.full import FullScore
from castle_rit.search.suggestions import CANDIDATES, white

# Each concept is tested by this many features.
FEATURES = 3
# A group is tried if its chi-square is this many deviations above its mean.
SURPRISE = 5.0


def synergistic_parents(
    full: FullScore, child: int, parents: tuple[int, ...], allowed: np.ndarray
) -> list[int]:
    """Further parents among `allowed` that pay as a group, or nearly; or none.

    The test is of the residual against their features, and the products of two concepts' features.
    """
    design = full.design
    rows = (
        full.fit(child, parents).residual()
        if parents
        else design.expand(design.own(design.views[RANKS, child])[:1])
    )
    residual = white(np.nan_to_num(rows[:1]))[0].astype(np.float32)
    features = design.kept(_features)
    singles = ((features @ residual) ** 2).sum(axis=0, dtype=float) / design.rows
    singles[~allowed], singles[list(parents)] = -np.inf, np.inf
    concepts = np.argsort(-singles, kind="stable")[: min(CANDIDATES, (singles > -np.inf).sum())]
    if len(concepts) <= len(parents) or len(parents) >= MAX_COLUMNS:
        return []
    flat = features[:, concepts].reshape(-1, design.rows)
    at = (np.arange(FEATURES)[:, None] * len(allowed) + concepts).ravel()
    tests = ((flat * residual) @ flat.T) ** 2 * design.kept(_precisions)[at[:, None], at]
    tests = tests.reshape(FEATURES, -1).sum(axis=0).reshape(len(concepts), FEATURES, -1).sum(axis=1)
    widths = design.kept(_widths)[concepts]
    overlaps = design.arrays.correlations[concepts[:, None], concepts] ** 2
    pairs = tests - widths * widths[:, None]
    # The more concepts there are to choose from, the greater the best fluke.
    chance = max(0.0, 2 * np.log(np.count_nonzero(allowed) / CANDIDATES))
    found = _surprising(singles[concepts] - widths - chance, pairs, widths, overlaps, len(parents))
    group = concepts[found].tolist()
    bar = full.cost(child, parents) + design.base_charge
    return group if group and full.cost(child, tuple(sorted([*parents, *group]))) < bar else []


def _surprising(
    singles: np.ndarray, pairs: np.ndarray, widths: np.ndarray, overlaps: np.ndarray, known: int
) -> list[int]:
    """Grow a group from the best pair, where the first `known` concepts are in it already.

    `singles` and `pairs` are chi-squares less their degrees of freedom. Concepts that overlap,
    by their squared correlation, count one fluke several times.
    """
    freedom = widths * widths[:, None]
    gains, sizes = singles + pairs[:known].sum(axis=0), widths + freedom[:known].sum(axis=0)
    gains[:known] = -np.inf
    seeds = (gains + gains[:, None] + pairs) / np.sqrt(sizes + sizes[:, None] + freedom + 1)
    np.fill_diagonal(seeds, -np.inf)
    step = int(np.argmax(seeds.max(axis=0)))
    group = list[int]()
    excess = 0.0
    size = 1.0
    best = (SURPRISE, 0)
    while known + len(group) < min(MAX_COLUMNS, len(gains)) and gains[step] > -np.inf:
        group.append(step)
        excess, size = excess + gains[step], size + sizes[step]
        members = [*range(known), *group]
        repeats = overlaps[group][:, members].sum() / len(group)
        best = max(best, (excess / np.sqrt(2 * size) / repeats * (len(group) > 1), len(group)))
        gains, sizes = gains + pairs[step], sizes + freedom[step]
        gains[step] = -np.inf
        step = int(np.argmax((excess + gains) / np.sqrt(size + sizes)))
    return group[: best[1]]


def _features(design: Design) -> np.ndarray:
    """(FEATURES, concepts, rows): uncorrelated within a concept, and 0 where it has fewer."""
    features = np.zeros((FEATURES, len(design.blocks), design.rows), np.float32)
    for own, (start, stop) in zip(
        features.swapaxes(0, 1), design.arrays.spans[design.views[RANKS], :2]
    ):
        rows = white(design.expand(np.arange(start, min(stop, start + FEATURES))))
        own[: len(rows)] = rows
    return features


def _widths(design: Design) -> np.ndarray:
    return design.kept(_features).any(axis=2).sum(axis=0)


def _precisions(design: Design) -> np.ndarray:
    """Of the product of each two features, summed over the rows."""
    squares = design.kept(_features).reshape(-1, design.rows) ** 2
    return 1 / (squares @ squares.T + 1)
