"""Mechanisms of a categorical concept, scored by their multinomial likelihood."""

from itertools import combinations
from math import prod

import numpy as np
import pandas as pd

from castle_rit.gradient.lbfgs import minimise
from castle_rit.phase2.additive import Additive, Regression
from castle_rit.phase2.noise import Fit, whitening

# Keeps a logit's weights finite where a level is ruled out, at a cost of about a nat.
RIDGE = 0.01
# Descent stops when a step gains less than this share of the mechanism's charge.
PRECISION = 1e-3
MAX_PRODUCTS = 40


class Table:
    """One distribution for each combination of categorical parents: every interaction.

    The charge is the same for all graphs of a Markov equivalence class, so they tie.
    """

    def __init__(self, additive: Additive) -> None:
        self._additive = additive

    def fit(self, regression: Regression) -> Fit | None:
        blocks, n = self._additive.features.blocks, self._additive.features.rows
        child, parents = blocks[regression.child], [blocks[j] for j in regression.parents]
        cells = prod(parent.width + 1 for parent in parents)
        if child.codes is None or any(parent.codes is None for parent in parents) or cells > n:
            return None
        cell = np.zeros(n, dtype=np.int64)
        for parent in parents:
            assert parent.codes is not None
            cell = cell * (parent.width + 1) + parent.codes
        counts = _counts(child.codes, child.width + 1, cell, cells)
        interactions = child.width * (cells - 1 - sum(parent.width for parent in parents))
        charge = regression.charge + self._additive.charges.parameter * interactions
        return _fit(child.codes, counts / np.maximum(counts.sum(axis=0), 1), cell, charge)


class Logit:
    """A multinomial logit on the parents' features, with their pairwise products if those pay."""

    def __init__(self, additive: Additive) -> None:
        self._additive = additive
        self._distinct: dict[int, tuple[np.ndarray, int]] = {}

    def fit(self, regression: Regression) -> Fit | None:
        features, parents = self._additive.features, regression.parents
        child = features.blocks[regression.child]
        numeric = any(features.blocks[j].codes is None for j in parents)
        if child.codes is None or (len(parents) < 2 and not numeric):
            return None
        # Rows with the same parents are fitted as one, which in a census is most of them.
        cell, example = self._cells(parents)
        counts = _counts(child.codes, child.width + 1, cell, len(example))

        def fit_on(design: np.ndarray, charge: float) -> Fit:
            assert child.codes is not None
            probabilities = logit_probabilities(design, counts, PRECISION * charge)
            return _fit(child.codes, probabilities, cell, charge)

        designs = [
            (features.matrix[np.ix_(terms, example)], charge)
            for terms, charge in self._additive.designs(regression)
        ]
        fits = [fit_on(design, charge) for design, charge in designs]
        best, (design, _) = min(zip(fits, designs), key=lambda pair: pair[0].cost)
        spans = [features.linear([j]) for j in parents]
        pairs = [(a, b) for one, other in combinations(spans, 2) for a in one for b in other]
        if numeric and 0 < len(pairs) <= MAX_PRODUCTS:
            products = np.array([features.matrix[a] * features.matrix[b] for a, b in pairs])
            extra = self._additive.charges.parameter * len(pairs) * child.width
            squares = np.maximum(np.sum(products**2, axis=1), 1e-12)
            if np.sum((best.residual @ products.T) ** 2 / squares) > extra:  # half the bar to pass
                fits.append(fit_on(np.vstack([design, products[:, example]]), best.charge + extra))
        return min(fits, key=lambda fit: fit.cost)

    def _cells(self, parents: list[int]) -> tuple[np.ndarray, np.ndarray]:
        """Each row's combination of parents, and one row for each combination."""
        features = self._additive.features
        cell = np.zeros(features.rows, dtype=np.int64)
        for row in features.linear(parents):
            owner = int(np.searchsorted(features.starts, row, side="right")) - 1
            codes = features.blocks[owner].codes
            if codes is not None and row != features.starts[owner]:
                continue
            if row not in self._distinct:
                index, values = pd.factorize(features.matrix[row] if codes is None else codes)
                self._distinct[row] = index, len(values)
            index, size = self._distinct[row]
            cell, _ = pd.factorize(cell * size + index)
        example = np.empty(cell.max() + 1, dtype=np.int64)
        example[cell] = np.arange(features.rows)
        return cell, example


def _counts(codes: np.ndarray, levels: int, cell: np.ndarray, cells: int) -> np.ndarray:
    return np.bincount(codes * cells + cell, minlength=levels * cells).reshape(levels, cells)


def _fit(codes: np.ndarray, probabilities: np.ndarray, cell: np.ndarray, charge: float) -> Fit:
    """Its residual is Pearson's, (observed - expected) over the root of each level's variance."""
    rows = np.arange(len(codes))
    residual = -probabilities[1:, cell]
    residual[codes[codes > 0] - 1, rows[codes > 0]] += 1
    losses = -np.log(np.maximum(probabilities[codes, cell], 1e-300))
    return Fit(losses, charge, whitening(residual)[0] @ residual)


def logit_probabilities(design: np.ndarray, counts: np.ndarray, precision: float) -> np.ndarray:
    """The fitted probabilities, (levels, cells)."""
    totals, n = counts.sum(axis=0), counts.sum()
    design = design - (design @ totals / n)[:, None]
    spectrum, vectors = np.linalg.eigh((design * totals) @ design.T / n)
    kept = spectrum > 1e-8
    design = np.vstack(
        [np.ones(len(totals)), (vectors[:, kept] / spectrum[kept] ** 0.5).T @ design]
    )
    observed, shares = counts @ design.T, (counts.sum(axis=1) + 0.01) / n
    prior = np.zeros(observed.shape)
    prior[:, 0] = np.log(shares)
    curvature = np.repeat(n * shares * (1 - shares), len(design)) + RIDGE
    design, weights = design.astype(np.float32), totals.astype(np.float32)

    def softmax(x: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The odds of each level against the likeliest, their sum, and the likeliest's logit."""
        odds = (prior + x.reshape(prior.shape)).astype(np.float32) @ design
        top = odds.max(axis=0)
        odds -= top
        np.exp(np.maximum(odds, -30, out=odds), out=odds)
        return odds, odds.sum(axis=0), top

    def loss(x: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
        odds, norm, top = softmax(x)
        # The offset n makes the relative tolerance about an absolute one.
        value = n + totals @ (top + np.log(norm)) - observed.ravel() @ (prior.ravel() + x)
        gradient = (odds @ (design * (weights / norm)).T - observed).ravel()
        return float(value + RIDGE / 2 * x @ x), gradient + RIDGE * x, curvature

    zeros = np.zeros(prior.size)
    odds, norm, _ = softmax(minimise(loss, zeros, zeros, precision / n, max_steps=60))
    return (odds / norm).astype(float)
