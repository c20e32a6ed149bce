"""The ordered probit: the child is a step function of f(parents) + normal noise.

A likelihood for intervals suits counts, ratings, ceilings and detection limits, whose noise is
lopsided near their ends. As additive noise it would fit only backwards.
"""

from collections.abc import Iterator

import numpy as np
from scipy.linalg.lapack import dposv
from scipy.special import ndtri

from castle_rit.features.design import Design
from castle_rit.features.encoders import Linear
from castle_rit.features.scales import normal_scores
from castle_rit.features.versions import is_stepped
from castle_rit.fitting.family import Family, Mechanism, Regression
from castle_rit.fitting.roots import support_of
from castle_rit.kernels.arrays import GIVEN, RANKS
from castle_rit.kernels.probit import BELOW, HIGH, LOW, MASS, fit_probit
from castle_rit.models.discrete import Discrete, Steps
from castle_rit.models.laws import drawn_scores
from castle_rit.values.blocks import mid_ranks

# Rarer values are merged into steps of about this share of the rows, and less in the tails.
STEPS = 30


class Probit(Mechanism):
    is_stepped = True

    def __init__(
        self, family: Family, regression: Regression, terms: np.ndarray, charge: float
    ) -> None:
        self.family, self.regression, self._terms = family, regression, terms
        design = family.design
        self._steps, self._counts, cuts, root = design.kept(_steps, family.child)
        (own,), means = design.own(regression.target), design.arrays.means[0, terms]
        self._cells, examples, counts = family.cells(self._steps)
        features = design.expand(terms, examples)
        features -= means[:, None]
        # Least squares on the normal scores is a start from which two or three steps are enough.
        gram, cross = design.arrays.gram[terms[:, None], terms], design.arrays.gram[own, terms]
        slopes = dposv(gram + 1e-9 * np.eye(len(terms)), cross)[1]
        x = np.concatenate([cuts, slopes]) / max(1 - slopes @ cross, 1 / STEPS) ** 0.5
        likelihood, self._by_cell = fit_probit(features, self._steps[examples], counts, x)
        self._slopes = x[len(cuts) :]
        self._cuts = x[: len(cuts)] + self._slopes @ means
        self.cost = charge - likelihood + root

    @classmethod
    def fits(cls, family: Family, best: Mechanism | None) -> Iterator[Mechanism]:
        design = family.design
        if family.block.is_scalar and is_stepped(design.version(GIVEN, family.child)):
            regression = family.best_regression(design.views[RANKS, family.child])
            # Steps keep only part of the normal law's variance, and so of a least-squares gain.
            kept = design.kept(_kept_variance, family.child)
            lower_bound = regression.charge - regression.gain / kept**3 - design.base_charge
            if best and best.cost < lower_bound:
                return
            for terms, charge in family.term_sets(regression):
                yield cls(family, regression, terms, charge)

    def losses(self) -> np.ndarray:
        shares = self._counts[self._steps] / len(self._steps)
        return np.log(shares / self._by_cell[MASS].take(self._cells))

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
        below, mass = (self._by_cell[term].take(self._cells) for term in (BELOW, MASS))
        return drawn_scores(below, mass, self.family.draws)[None]

    def influence(self) -> np.ndarray:
        return (self._by_cell[LOW] - self._by_cell[HIGH]).take(self._cells)[None]

    @property
    def scale(self) -> str:
        return "ordered steps"


def _steps(design: Design, child: int) -> tuple[np.ndarray, np.ndarray, np.ndarray, float]:
    """Each row's step; each step's rows; and the cuts and the log-likelihood with no parents."""
    _, index, counts = np.unique(
        design.blocks[child].cells[:, 0], return_inverse=True, return_counts=True
    )
    if len(counts) > STEPS:
        middles = np.arcsin(np.sqrt(mid_ranks(counts))) * 2 / np.pi
        index = np.unique(np.floor(STEPS * middles), return_inverse=True)[1][index]
    shares = (counts := np.bincount(index)) / design.rows
    return index, counts, ndtri(np.cumsum(shares)[:-1]), float(counts @ np.log(shares))


def _kept_variance(design: Design, child: int) -> float:
    counts = design.kept(_steps, child)[1]
    return counts @ normal_scores(counts) ** 2 / design.rows
