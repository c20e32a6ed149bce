"""Cycles of a known length and any shape, as sums of their first harmonics."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from castle_rit.features.charges import base_charge_for
from castle_rit.kernels.charges import edge_charge
from castle_rit.rows.lags import windows
from castle_rit.values.blocks import Block, standardise
from castle_rit.values.series import left_by
from castle_rit.values.sizes import LONG_ROWS
from castle_rit.values.structure import Structure

# So many harmonics give any shape to a cycle of up to twice as many steps, and follow a year to
# within a week.
HARMONICS = 30
# A cycle is told from a trend only if it comes round this often.
REPEATS = 2


class Cycle(NamedTuple):
    block: Block
    """Its harmonics, as a cause. Its name describes it."""
    concepts: np.ndarray
    """The mask of those that follow it."""
    frequencies: np.ndarray


def cycles_in(blocks: Sequence[Block], structure: Structure) -> list[Cycle]:
    """Each concept is tested given its last value and a trend, which a slow cycle resembles."""
    times, found, used = structure.times, list[Cycle](), np.zeros(0)
    if times is None or structure.steps is None or not structure.cycles:
        return found
    rows = windows(structure.steps, [1])
    if rows.shape[1] < len(times) / 2:
        rows = np.array([range(len(times)), np.zeros(len(times), int)])
    rows = rows[:, np.random.default_rng(0).permutation(rows.shape[1])[:LONG_ROWS]]
    columns = np.hstack([np.tanh(block.values / 3) for block in blocks])
    firsts = np.cumsum([0, *(block.width for block in blocks[:-1])])
    known = standardise(1.0 * times[rows[0], None]) ** np.arange(1, 4)
    times = times if structure.clocks is None else times + structure.clocks
    charge = base_charge_for(rows.shape[1], len(blocks), 1.0)
    for length, name in sorted(structure.cycles.items()):
        frequencies = np.arange(1, min(length / 2, HARMONICS, rows.shape[1] / 10) + 1e-9) / length
        frequencies = frequencies[~np.isclose(frequencies[:, None], used).any(axis=1)]
        if np.ptp(times) + 1 < REPEATS * length or not len(frequencies):
            continue
        waves = waves_at(times[rows[0]], frequencies)
        gains = _gains(*(left_by(known, one) for one in (waves, *columns[rows])))
        savings = gains - [[edge_charge(charge, q + 1, 1.0)] for q in range(len(gains))]
        if (follow := savings.max(axis=0) > 0).any():
            count = savings.argmax(axis=0)[follow].max() // 2 + 1
            used, waves = np.append(used, frequencies[:count]), waves_at(times, frequencies[:count])
            known = np.hstack([known, waves[rows[0]]])
            words = f"a cycle of {length:.4g} steps" + f" (a {name})" * bool(name)
            concepts = np.logical_or.reduceat(follow, firsts)
            found.append(Cycle(waves_block(words, waves), concepts, frequencies[:count]))
    return found


def waves_at(times: np.ndarray, frequencies: np.ndarray) -> np.ndarray:
    """Each frequency's cosine and sine in turn. A cycle of two steps has no sine."""
    angles = 2 * np.pi * (np.outer(times, frequencies) % 1)
    waves = np.stack([np.cos(angles), np.sin(angles)], axis=2).reshape(len(times), -1).round(6)
    return waves[:, :-1] if np.isclose(frequencies[-1], 0.5) else waves


def _gains(waves: np.ndarray, now: np.ndarray, before: np.ndarray) -> np.ndarray:
    """(waves, columns): the log-likelihood that the first so many waves add to a last value."""
    basis = np.linalg.qr(waves)[0]
    now_now, now_before, before_before = (
        (a * b).sum(axis=0) - np.pad((basis.T @ a) * (basis.T @ b), ((1, 0), (0, 0))).cumsum(axis=0)
        for a, b in [(now, now), (now, before), (before, before)]
    )
    left = (now_now - now_before**2 / (before_before + 1e-9)).clip(1e-9)
    return (len(now) - np.arange(1, len(left))[:, None]) / 2 * np.log(left[0] / left[1:])


def waves_block(name: str, waves: np.ndarray) -> Block:
    labels, no_curves = tuple(range(waves.shape[1])), np.zeros((len(waves), 0))
    values = standardise(waves)
    return Block(name, "flags", values, labels, waves, labels, has_density=False, curves=no_curves)
