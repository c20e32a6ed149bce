"""Which earlier rows a row is explained by."""

from collections.abc import Callable, Sequence
from functools import cache

import numpy as np

from castle_rit.features.charges import base_charge_for
from castle_rit.inputs.limits import MIN_ROWS
from castle_rit.rows.panels import drawn_levels
from castle_rit.values.blocks import Block, standardise
from castle_rit.values.series import group_means, left_by, usual_length
from castle_rit.values.sizes import EXACT, FAR, LONG_ROWS
from castle_rit.values.structure import Structure

# Lags are sought this far back, which reaches a year of months.
DEEPEST = 12
# Lags are left out if fewer than this share of the rows have a step before them, and further ones
# if fewer than that share of those would have all their history.
HISTORY_SHARES = (0.25, 0.55)
# A subject's own level is told from its past only by this many rows beyond a row and its lags.
SPARE_ROWS = 2
# A wide concept is screened by its first columns.
SCREENED_COLUMNS = 8
# A lagged parent reaches the search if least squares credits it with this share of its charge.
SCREENING = 0.5


def windows(steps: np.ndarray, lags: Sequence[int]) -> np.ndarray:
    """(1 + lags, rows that have them all): each such row in order of time, and its earlier ones."""
    order = np.argsort(steps, kind="stable")
    ordered = steps[order]
    wanted = ordered - np.array([0, *lags])[:, None]
    found = np.searchsorted(ordered[:-1], wanted)
    return order[found[:, (ordered[found] == wanted).all(axis=0)]]


def chosen_lags(
    blocks: Sequence[Block], structure: Structure, cycles: Sequence[Block]
) -> list[int]:
    """The user's; or 1, and each further one at which some column explains another."""
    steps, subjects = structure.steps, structure.subjects
    if steps is None:
        return []
    if structure.lags != "auto":
        return list(range(1, int(structure.lags) + 1))
    columns = np.hstack([_clipped(block) for block in blocks])
    deepest = int(np.clip(len(steps) // (5 * columns.shape[1]), 1, DEEPEST))
    if cycles:
        columns = left_by(np.hstack([block.values for block in cycles]), columns)
    if (groups := structure.environments) is not None:
        columns = columns - group_means(columns, groups)[groups]
    if subjects is not None:
        length = int(usual_length(subjects))
        deepest = min(deepest, length - 1 - SPARE_ROWS, max(length // 4, 1))
    following = windows(steps, [1]).shape[1]
    if deepest < 1 or following < max(HISTORY_SHARES[0] * len(steps), MIN_ROWS):
        return []
    least = max(HISTORY_SHARES[1] * following, MIN_ROWS)
    while (rows := windows(steps, range(1, deepest + 1))).shape[1] < least:
        deepest -= 1
    if subjects is not None and deepest > 1:
        levels = drawn_levels(columns, np.ones(columns.shape, bool), subjects, windows(steps, [1]))
        columns = columns - levels[subjects]
    rows, ends = (
        rows[:, :LONG_ROWS],
        np.cumsum([min(block.width, SCREENED_COLUMNS) for block in blocks]),
    )
    present, *past = (np.split(columns[at], ends[:-1], axis=1) for at in rows)
    copies = [copy for lag in past for copy in lag]
    charges = np.full((len(copies), len(blocks)), base_charge_for(rows.shape[1], len(copies), 1.0))
    used = _selected(present, copies, [], charges).reshape(deepest, -1).any(axis=1)
    return sorted({1, *(np.flatnonzero(used) + 1).tolist()})


def lagged_candidates(
    present: Sequence[Block], copies: Sequence[Block], context: Sequence[Block], charges: np.ndarray
) -> np.ndarray:
    """(copy, concept): the lagged parents that are worth a costly fit, at these edges' charges."""
    now, past = ([_clipped(block) for block in blocks] for blocks in (present, copies))
    return _selected(now, past, [block.values for block in context], SCREENING * charges)


def volatility_inflation(present: Sequence[Block], earlier: Sequence[Block]) -> np.ndarray:
    """By pair: the variance of their innovations' correlation, over what normal ones would give.

    Real series are calm or turbulent together, so a few rows carry most of the evidence.
    """
    columns = np.column_stack([block.values[:, 0] for block in present])
    errors = standardise(left_by(np.hstack([block.values for block in earlier]), columns))
    n, squares = len(errors), errors.clip(-FAR, FAR) ** 2
    inflation = squares.T @ squares / n / (1 + 2 * (errors.T @ errors / n) ** 2)
    np.fill_diagonal(inflation, 1)
    return inflation.clip(1)


def _selected(
    present: list[np.ndarray], copies: list[np.ndarray], context: list[np.ndarray], bars: np.ndarray
) -> np.ndarray:
    """(copy, concept), by forward selection among each copy's columns and two waves of them.

    It is done with and without the other concepts, which may hide a lagged parent or reveal one.
    """
    parts = [*present, *(np.hstack([x, np.cos(1.5 * x), np.sin(2 * x)]) for x in copies)]
    owners = np.repeat(np.arange(len(parts)), [part.shape[1] for part in parts])
    features = np.hstack(parts)
    features = standardise(left_by(np.hstack([features[:, :0], *context]), features))
    covariances = cache(lambda f: features[:, f] @ features / len(features))
    found, d = np.zeros((len(parts), len(present)), bool), len(present)
    for target, child in enumerate(owners[owners < d]):
        for others in np.inf, bars[:, child].min():
            own = np.r_[np.where(np.arange(d) == child, np.inf, others), bars[:, child]]
            found[owners[_forward(features, covariances, target, own[owners])], child] = True
    return found[d:]


def _forward(
    features: np.ndarray, covariances: Callable[[int], np.ndarray], target: int, bars: np.ndarray
) -> list[int]:
    """The standardised features in turn that gain most for the target, while they gain their bars.

    Each must also pass with a jackknife's error (HC3), or spikes that coincide would choose them.
    """
    n, chosen, bars = len(features), list[int](), bars.copy()
    basis, terms = np.zeros((0, len(bars))), np.zeros((0, n))
    variances, cross, errors = np.ones(len(bars)), covariances(target).copy(), features[:, target]
    while cross[target] > EXACT:
        shares = (cross**2 / variances.clip(EXACT) / cross[target]).clip(0, 1 - EXACT)
        if (savings := -n / 2 * np.log1p(-shares) - bars).max() <= 0:
            break
        best = int(np.argmax(savings))
        deviation = np.sqrt(variances[best].clip(EXACT))
        term = (features[:, best] - basis[:, best] @ terms) / deviation
        left = errors - (slope := cross[best] / deviation) * term
        influences = term * left / (n - term**2)
        if slope**2 / 2 > bars[best] * (influences @ influences):
            row = (covariances(best) - basis[:, best] @ basis) / deviation
            basis, terms = np.vstack([basis, row]), np.vstack([terms, term])
            variances, cross, errors = variances - row**2, cross - slope * row, left
            chosen.append(best)
        bars[best] = np.inf
    return chosen


def _clipped(block: Block) -> np.ndarray:
    """Clipped, so that no single spike decides; and 0 in the gaps."""
    values = block.values[:, :SCREENED_COLUMNS].clip(-FAR, FAR)
    return values if block.gaps is None else values * ~block.gaps.any(axis=1, keepdims=True)
