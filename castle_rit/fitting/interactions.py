"""The score test for interactions: of a residual, against the products of two columns' features."""

from itertools import combinations, product

import numpy as np

from castle_rit.features.design import Design
from castle_rit.fitting.family import Family, Mechanism
from castle_rit.kernels.arrays import BULK, RANKS
from castle_rit.values.sizes import LONG_ROWS

# Each column is tested by this many features: a line and two curves, or three levels.
FEATURES = 3
# More products than this could not pay for their parameters in a table of ordinary length.
MAX_PRODUCTS = 40


class Screen:
    """A category counts as one column."""

    def __init__(self, design: Design) -> None:
        self._step = -(-design.rows // LONG_ROWS)
        owners, terms = [], []
        for j, (ranks, bulk) in enumerate(design.views[[RANKS, BULK]].T):
            # Products of lines alone miss most interactions. So a concept with no curves on ranks,
            # such as a vector of three or more columns, is tested on its own scale.
            version = ranks if design.versions[ranks].size > design.blocks[j].width else bulk
            start, stop = design.arrays.spans[version, :2]
            columns = len(design.versions[version].axes) or 1
            owners += [j] * columns
            terms += [np.arange(start + c, stop, columns)[:FEATURES] for c in range(columns)]
        rows = design.every_row[:: self._step]
        self.owners, self.rows = np.array(owners), len(rows)
        self.features = np.zeros((len(terms), FEATURES, len(rows)), np.float32)
        for features, own in zip(self.features, terms):
            values = whitened(design.expand(own, rows))
            features[: len(values)] = values
        self.widths = self.features.any(axis=2).sum(axis=1)

    def prepared(self, residual: np.ndarray) -> np.ndarray:
        return whitened(residual[:, :: self._step]).astype(np.float32)

    def singles(self, residual: np.ndarray) -> np.ndarray:
        """Each column's chi-square for one `prepared` residual, less its degrees of freedom."""
        return ((self.features @ residual) ** 2).sum(axis=1) / self.rows - self.widths

    def pairs(self, residual: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """The same for each two of these columns. It allows for a spread that varies."""
        features, size = self.features[columns].reshape(-1, self.rows), len(columns)
        tests = ((features * residual) @ features.T) ** 2
        features *= features
        features *= abs(residual)
        tests /= features @ features.T + 1
        owners = np.eye(size, dtype=np.float32).repeat(FEATURES, axis=1)
        return owners @ tests @ owners.T - self.widths[columns] * self.widths[columns, None]


def whitened(rows: np.ndarray) -> np.ndarray:
    """Uncorrelated, with variance 1, and 0 in the place of NaN."""
    rows = np.where(rows == rows, rows, np.float64(0))
    rows -= rows.sum(axis=1, keepdims=True) / rows.shape[1]
    if len(rows) == 1:
        return rows / (np.sqrt(rows[0] @ rows[0] / rows.size) + 1e-300)
    spectrum, vectors = np.linalg.eigh(rows @ rows.T / rows.shape[1])
    kept = spectrum > 1e-9 * spectrum[-1]
    return (vectors[:, kept] / np.sqrt(spectrum[kept])).T[::-1] @ rows


def product_pairs(family: Family, view: int) -> np.ndarray:
    """(2, pairs): the own columns of each two parents, or none if they are too many."""
    spans = [family.design.own(v).tolist() for v in family.design.views[view, family.members]]
    blocks = list(combinations(spans, 2))
    few = sum(len(one) * len(other) for one, other in blocks) <= MAX_PRODUCTS
    pairs = [pair for block in blocks * few for pair in product(*block)]
    return np.array(pairs, dtype=np.int64).reshape(-1, 2).T


def interaction_share(fit: Mechanism) -> float:
    """The share of a fit's residual that pairs of parent columns explain beyond chance."""
    screen, excess, freedom = fit.family.design.kept(Screen), 0.0, 0
    columns = (screen.owners[:, None] == fit.family.members).nonzero()[0]
    residual, widths = screen.prepared(fit.unscaled_residual()), screen.widths[columns].tolist()
    for row in residual:
        pairs = screen.pairs(row, columns)
        excess += (pairs.sum() - pairs.trace()) / 2
        freedom += sum(one * other for one, other in combinations(widths, 2))
    return excess / residual.size if excess > 3 * (2 * freedom) ** 0.5 else 0.0
