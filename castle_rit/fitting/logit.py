"""A multinomial logit on the parents' features, with their pairwise products if those pay."""

from collections.abc import Iterator

import numpy as np

from castle_rit.features.design import Inputs
from castle_rit.fitting.discrete import Discrete
from castle_rit.fitting.family import Family, Mechanism, Regression
from castle_rit.fitting.interactions import product_pairs
from castle_rit.fitting.softmax import fit_softmax, softmax
from castle_rit.kernels.arrays import RANKS


class Logit(Discrete):
    def __init__(
        self,
        family: Family,
        regression: Regression,
        codes: np.ndarray,
        terms: np.ndarray,
        charge: float,
        pairs: np.ndarray | None = None,
    ) -> None:
        self.family, self.regression, self.codes = family, regression, codes
        self._terms, self._pairs, self._charge = terms, pairs, charge
        self.cells, examples = family.cells
        size, levels = int(self.cells.max()) + 1, family.design.versions[regression.target].levels
        counts = np.bincount(codes.astype(np.int64) * size + self.cells, minlength=levels * size)
        features = self._features(rows=examples)
        self._weights, self.chances, gain = fit_softmax(features, counts.reshape(levels, size))
        self.cost = charge - gain

    @classmethod
    def fits(cls, family: Family, best: Mechanism | None) -> Iterator[Mechanism]:
        design, child = family.design, family.child
        labels = all(design.blocks[j].kind == "categorical" for j in family.parents)
        tabled = best is not None and family.is_discrete
        if family.block.codes is None or (tabled and labels):
            return
        target = design.levels[child]
        # A logit can write any law, so numbers are read as codes only if their order does not help.
        if family.block.is_scalar and family.straight_cost(target) > family.straight_cost(
            design.views[RANKS, child]
        ):
            return
        regression = family.best_regression(target)
        designs = list(family.designs(regression))
        # A table has already given each level of each parent its own weights.
        designs = designs[-1:] if tabled else designs
        fits = [cls(family, regression, design.codes(target), *one) for one in designs]
        yield from fits
        yield from min(fits, key=lambda fit: fit.cost)._with_products()

    def chances_at(self, inputs: Inputs) -> np.ndarray:
        design = self.family.design
        features = self._features(of=design.encoded(self.regression.view, inputs))
        return softmax(self._weights[:, 1:] @ features + self._weights[:, :1])

    def _features(self, **where: object) -> np.ndarray:
        expand = self.family.design.expand
        features = expand(self._terms, **where)  # type: ignore[arg-type]
        if self._pairs is None:
            return features
        one, other = (expand(side, **where) for side in self._pairs)  # type: ignore[arg-type]
        return np.vstack([features, one * other])

    def _with_products(self) -> Iterator["Logit"]:
        family, design = self.family, self.family.design
        pairs = product_pairs(family, self.regression.view).T
        if not len(pairs):
            return
        residual = self.residual()
        products = design.expand(pairs[:, 0]) * design.expand(pairs[:, 1])
        scores = (residual @ products.T) ** 2 / (residual**2 @ (products**2).T + 1e-9)
        charge = 2 * family.parameter * (len(self.chances) - 1)
        if (wanted := scores.sum(axis=0) > charge).any():  # half of the bar that it must pass
            charge = self._charge + charge * wanted.sum()
            yield Logit(family, self.regression, self.codes, self._terms, charge, pairs[wanted].T)
