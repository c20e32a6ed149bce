"""Score tests on a fit's residual, which say which costly fits are worth making next."""

import numpy as np

from castle_rit.features.design import Design
from castle_rit.fitting.discrete import RESIDUAL_LEVELS
from castle_rit.fitting.family import NO_MATRIX, Family, Mechanism
from castle_rit.fitting.interactions import groups_of
from castle_rit.kernels.arrays import GIVEN, RANKS
from castle_rit.kernels.gram import GAIN, NOVELTY, SAVING
from castle_rit.kernels.interactions import pair_tests
from castle_rit.kernels.marks import PARENT, write_marks
from castle_rit.kernels.rows import covariances

# A concept that the parents explain all but this share of may do better in the place of one.
NEAR_COPY = 0.15
# Other concepts are tested as partners of the parents, if those have at most this many columns.
PARTNERED_COLUMNS = 3
# Tests that pass over the rows are made for this many concepts: those that gain most alone.
CANDIDATES = 40


def suggested_marks(design: Design, child: int, fit: Mechanism | None) -> np.ndarray:
    """A family's marks; `fit` is None for a root."""
    family = fit.family if fit else Family(design, child, ())
    members, bars = family.members, design.base_charge * design.arrays.surcharges[child]
    if fit:
        view, target = fit.regression.view, fit.regression.target
        residual, influence = np.nan_to_num(fit.residual()), np.nan_to_num(fit.influence())
    else:
        view, target = RANKS, design.views[RANKS, child]
        residual = influence = design.expand(design.own(target)[:RESIDUAL_LEVELS])
    plain = fit is None or fit.is_plain
    tests = [(view, target)] if fit else [(v, design.views[v, child]) for v in family.views]
    if fit and view != GIVEN:
        tests.append((GIVEN, design.views[GIVEN, child]))
    tests += [(RANKS, design.states[t]) for _, t in tests if t in design.states]
    offers = [family.offers(v, t, NO_MATRIX) for v, t in dict.fromkeys(tests)]
    drops, novelty, gains = offers[0][members, SAVING], offers[0][:, NOVELTY], offers[0][:, GAIN]
    if fit and not plain:
        # Least squares may misjudge a parent by a good part of what it does the whole family.
        doubt = abs(fit.cost - fit.regression.cost) / 4
        offers = offers[1:] * (fit.has_noise and not fit.is_stepped)
        drops = np.minimum(drops + doubt, np.maximum(drops, -bars[members]))
    if fit:
        outside = covariances(design.handle, view, white(influence), not plain)
        offers.append(family.offers(view, target, outside))
        gains = offers[-1][:, GAIN]
    savings = np.max([offer[:, SAVING] for offer in offers], axis=0)
    residual = white(residual)
    if len(residual):
        savings = np.maximum(savings, _other_savings(family, residual, bars, gains))
    together = (novelty < NEAR_COPY) & (gains > 0.25 * design.base_charge)
    savings[members] = drops
    marks = np.zeros(len(savings), np.int8)
    marks[members] = PARENT
    write_marks(marks, savings, bars, together)
    marks[child] = 0
    return marks


def white(rows: np.ndarray) -> np.ndarray:
    rows = rows - rows.mean(axis=1, keepdims=True, dtype=float)
    if len(rows) == 1:
        return rows / (np.sqrt(rows[0] @ rows[0] / rows.size) + 1e-300)
    spectrum, vectors = np.linalg.eigh(rows @ rows.T / rows.shape[1])
    kept = np.flatnonzero(spectrum > 1e-9 * spectrum[-1])[::-1]
    return (vectors[:, kept] / np.sqrt(spectrum[kept])).T @ rows


def _other_savings(
    family: Family, residual: np.ndarray, bars: np.ndarray, gains: np.ndarray
) -> np.ndarray:
    """From a concept's interactions with the parents, and a category's effect on the spread."""
    design = family.design
    groups, owners = design.kept(groups_of)
    savings = np.full(len(bars), -np.inf)

    def offer(tests: np.ndarray, concepts: np.ndarray) -> None:
        excess = (tests[:, 0] - tests[:, 1]) / 2 - np.sqrt(tests[:, 1])
        np.maximum.at(savings, concepts, excess - bars[concepts])

    inside = (owners[:, None] == family.members).any(axis=1)
    columns, others = np.flatnonzero(inside), np.flatnonzero(~inside)
    others = others[np.argsort(-gains[owners[others]], kind="stable")[:CANDIDATES]]
    if len(columns) <= PARTNERED_COLUMNS:
        for column in columns:
            ones = np.full(len(others), column)
            offer(
                np.sum([pair_tests(groups, ones, others, row) for row in residual[:3]], axis=0),
                owners[others],
            )
    discrete = others[design.kept(_discrete)[owners[others]]]
    if family.block.is_scalar and len(discrete):
        size = np.abs(residual[0])
        offer(pair_tests(groups, discrete, discrete, size - size.mean()) + (0, 2), owners[discrete])
    return savings


def _discrete(design: Design) -> np.ndarray:
    return np.array([block.codes is not None for block in design.blocks])
