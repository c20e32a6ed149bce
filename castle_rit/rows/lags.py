"""Which earlier rows a row is explained by."""

from collections.abc import Sequence

import numpy as np

from castle_rit.inputs.limits import MIN_ROWS
from castle_rit.mechanisms.charges import base_charge_for
from castle_rit.rows.panels import drawn_levels
from castle_rit.values.blocks import Block
from castle_rit.values.series import group_means, left_by
from castle_rit.values.structure import Structure

# Lags are sought this far back, which reaches a year of months, and in this many rows.
DEEPEST = 12
ROWS = 20_000
# Where time was not named, lags only clean the rows and are not reported, so this many do.
DEEPEST_NOTICED = 2
# A lag is left out if fewer than this share of the rows would have all their history.
KEPT = 0.55
# A subject's own level is told from its past only by this many rows beyond a row and its lags.
SPARE_ROWS = 2


def windows(steps: np.ndarray, lags: Sequence[int]) -> np.ndarray:
    """(1 + lags, rows that have them all): each such row in order of time, and its earlier ones."""
    order = np.argsort(steps, kind="stable")
    ordered = steps[order]
    wanted = ordered - np.array([0, *lags])[:, None]
    found = np.searchsorted(ordered, wanted)
    return order[found[:, (ordered[found] == wanted).all(axis=0)]]


def chosen_lags(blocks: Sequence[Block], structure: Structure) -> list[int]:
    """The user's; or 1, and each further one at which some column explains another."""
    steps, subjects = structure.steps, structure.subjects
    if steps is None:
        return []
    if structure.lags != "auto":
        return list(range(1, int(structure.lags) + 1))
    columns = np.hstack([_known(block)[:, :3] for block in blocks])
    deepest = DEEPEST_NOTICED if structure.noticed else DEEPEST
    deepest = int(np.clip(len(steps) // (5 * columns.shape[1]), 1, deepest))
    if (groups := structure.environments) is not None:
        columns = columns - group_means(columns, groups)[groups]
    if subjects is not None:
        length = int(np.median(np.bincount(subjects)[subjects]))
        deepest = min(deepest, length - 1 - SPARE_ROWS, max(length // 4, 1))
    while deepest > 0 and (rows := windows(steps, range(1, deepest + 1))).shape[1] < max(
        KEPT * len(steps), MIN_ROWS
    ):
        deepest -= 1
    if deepest < 1:
        return []
    if subjects is not None and deepest > 1:
        levels = drawn_levels(columns, np.ones(columns.shape, bool), subjects, windows(steps, [1]))
        columns = columns - levels[subjects]
    rows, lags = rows[:, :ROWS], [1]
    bar = base_charge_for(rows.shape[1], 2 * columns.shape[1], 1.0)
    for lag in range(2, deepest + 1):
        known, past = np.hstack([columns[rows[earlier]] for earlier in lags]), columns[rows[lag]]
        left = left_by(
            known, np.hstack([columns[rows[0]], past, np.cos(1.5 * past), np.sin(2 * past)])
        )
        left /= np.linalg.norm(left, axis=0) + 1e-9
        errors, features = np.split(left, [columns.shape[1]], axis=1)
        # What the other columns leave of an error shows a weak lagged cause sooner.
        own = errors @ np.linalg.inv(errors.T @ errors + 0.01 * np.eye(errors.shape[1]))
        errors = np.hstack([errors, own / (np.linalg.norm(own, axis=0) + 1e-9)])
        if (len(left) - known.shape[1]) / 2 * ((errors.T @ features) ** 2).max() > bar + np.log(
            columns.shape[1]
        ) * (1 + (lag > 2)):
            lags.append(lag)
    return lags


def _known(block: Block) -> np.ndarray:
    values = block.values.clip(-5, 5)
    return values if block.gaps is None else values * ~block.gaps.any(axis=1, keepdims=True)
