"""The ordered probit: the child is a step function of f(parents) + normal noise.

A likelihood for intervals suits counts, ratings, ceilings and detection limits, whose noise is
lopsided near their ends. As additive noise it would fit only backwards.
"""

from collections.abc import Iterator

import numpy as np
from scipy.special import ndtr, ndtri, xlogy

from castle_rit.features.design import Design
from castle_rit.features.encoders import Linear
from castle_rit.features.scales import normal_scores
from castle_rit.features.versions import is_stepped
from castle_rit.fitting.family import Family, Mechanism, Regression, distinct
from castle_rit.fitting.newton import maximise
from castle_rit.fitting.roots import support_of
from castle_rit.kernels.arrays import GIVEN, RANKS
from castle_rit.kernels.probit import (
    BELOW,
    FAR,
    HIGH,
    LOW,
    LOWER,
    MASS,
    RESOLUTION,
    UPPER,
    cut_terms,
    step_terms,
)
from castle_rit.models.discrete import Discrete, Steps
from castle_rit.models.laws import drawn_scores
from castle_rit.values.blocks import mid_ranks

# Rarer values are merged into steps of about this share of the rows, and less in the tails.
STEPS = 30
_POINTS = np.arange(-FAR * RESOLUTION, FAR * RESOLUTION + 2) / RESOLUTION
_NORMAL = np.array([ndtr(_POINTS), np.exp(-0.5 * _POINTS**2) / np.sqrt(2 * np.pi)])


class Probit(Mechanism):
    is_stepped = True

    def __init__(
        self, family: Family, regression: Regression, terms: np.ndarray, charge: float
    ) -> None:
        self.family, self.regression, self._terms = family, regression, terms
        design = family.design
        self._steps, self._counts = design.kept(_steps, family.child)
        own, means = design.own(regression.target), design.arrays.means[0, terms]
        self._cells, examples = family.kept(_cells)
        features = design.expand(terms, examples)
        features -= means[:, None]
        # Least squares on the normal scores is a start from which two or three steps are enough.
        gram = design.arrays.gram
        slopes = np.linalg.solve(
            gram[np.ix_(terms, terms)] + 1e-9 * np.eye(len(terms)), gram[terms, own]
        )
        noise = np.sqrt(max(1 - slopes @ gram[terms, own], 0.05))
        cuts = ndtri(np.cumsum(self._counts)[:-1] / design.rows)
        start, counts = np.append(cuts, slopes) / noise, np.bincount(self._cells).astype(float)
        x, likelihood, self._by_cell = _fit(features, self._steps[examples], counts, start)
        self._slopes = x[len(cuts) :]
        self._cuts = x[: len(cuts)] + self._slopes @ means
        self.cost = charge - likelihood + xlogy(self._counts, self._counts / design.rows).sum()

    @classmethod
    def fits(cls, family: Family, best: Mechanism | None) -> Iterator[Mechanism]:
        design = family.design
        if family.block.is_scalar and is_stepped(
            design.versions[design.views[GIVEN, family.child]]
        ):
            regression = family.best_regression(design.views[RANKS, family.child])
            # Steps keep only part of the normal law's variance, and so of a least-squares gain.
            kept = design.kept(_kept_variance, family.child)
            if (
                best
                and best.cost < regression.charge - regression.gain / kept**3 - design.base_charge
            ):
                return
            for terms, charge in family.designs(regression):
                yield cls(family, regression, terms, charge)

    @property
    def _rows(self) -> np.ndarray:
        return self._by_cell[:, self._cells]

    def losses(self) -> np.ndarray:
        return np.log(self._counts[self._steps] / len(self._steps) / self._rows[MASS])

    def conditional(self) -> Discrete:
        block, design = self.family.block, self.family.design
        lowest, (values, counts) = np.full(len(self._counts), np.inf), support_of(block)
        np.minimum.at(lowest, self._steps, block.cells[:, 0])
        used, steps = np.unique(np.searchsorted(lowest[1:], values, "right"), return_inverse=True)
        location = Linear(design.encoder(self._terms), np.append(self._slopes, 0)[None])
        shares = counts / np.bincount(steps, counts)[steps].clip(1e-9)
        model = Steps(location, self._cuts[used[:-1]], steps, shares)
        return Discrete(values, model, 1 / (design.rows + 1))

    def residual(self) -> np.ndarray:
        return drawn_scores(
            self._rows[BELOW], self._rows[MASS], np.random.default_rng(self.family.child)
        )[None]

    def influence(self) -> np.ndarray:
        return (self._rows[LOW] - self._rows[HIGH])[None]

    @property
    def scale(self) -> str:
        return "ordered steps"


def _steps(design: Design, child: int) -> tuple[np.ndarray, np.ndarray]:
    """Each row's step, and each step's rows."""
    _, index, counts = np.unique(
        design.blocks[child].cells[:, 0], return_inverse=True, return_counts=True
    )
    if len(counts) > STEPS:
        middles = np.arcsin(np.sqrt(mid_ranks(counts))) * 2 / np.pi
        index = np.unique(np.floor(STEPS * middles), return_inverse=True)[1][index]
    return index, np.bincount(index)


def _cells(family: Family) -> tuple[np.ndarray, slice | np.ndarray]:
    """Rows with the same parents and step are fitted as one."""
    steps, counts = family.design.kept(_steps, family.child)
    return distinct(family.cells[0] * len(counts) + steps) if family.has_cells else family.cells


def _kept_variance(design: Design, child: int) -> float:
    counts = design.kept(_steps, child)[1]
    return counts @ normal_scores(counts) ** 2 / design.rows


def _fit(
    features: np.ndarray, steps: np.ndarray, counts: np.ndarray, start: np.ndarray
) -> tuple[np.ndarray, float, np.ndarray]:
    """The cuts and slopes, the log-likelihood, and the rows of `_rows`."""
    k = len(start) - len(features)
    floor = 0.1 / (counts.sum() * (k + 1))  # a row that the model rules out is still possible

    def likelihood(x: np.ndarray) -> tuple[float, np.ndarray]:
        rows = step_terms(steps, x[:k], x[k:] @ features, _NORMAL, floor)
        return counts @ np.log(rows[MASS]), rows

    def derivatives(x: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        gradient, curvature = cut_terms(features, steps, rows := rows * counts, counts, k)
        gradient[k:] = features @ (rows[LOW] - rows[HIGH])
        scaled = features * np.sqrt(rows[LOWER] + rows[UPPER])
        curvature[k:, k:] = scaled @ scaled.T
        curvature.flat[:: len(x) + 1] += 1e-3
        return gradient, curvature

    return maximise(likelihood, derivatives, start)
