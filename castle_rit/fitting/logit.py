"""A multinomial logit on the parents' features, with their pairwise products if those pay."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy.special import entr

from castle_rit.features.design import Design
from castle_rit.features.encoders import Linear
from castle_rit.fitting.discrete import ByLevel
from castle_rit.fitting.family import Family, Mechanism, Regression
from castle_rit.fitting.interactions import product_pairs
from castle_rit.kernels.arrays import RANKS
from castle_rit.kernels.logit import fit_logit
from castle_rit.models.discrete import Softmax


def margin_entropy(design: Design, version: int) -> float:
    """The most that predicting each row's level could gain."""
    return design.rows * float(entr(np.bincount(design.codes(version)) / design.rows).sum())


class Logit(ByLevel):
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
        design = family.design
        self.cells, examples, counts = family.cells(codes)
        self._weights, self.chances, gain = fit_logit(
            self._features(examples),
            codes[examples].astype(np.int64),
            counts,
            design.versions[regression.target].levels,
        )
        # Errors in the slopes blur a density's sharp edge, which costs it about √rows nats. A logit
        # that separates its levels pays the same, or that direction would win by this alone.
        most = design.kept(margin_entropy, regression.target)
        self.cost = charge - (gain if family.is_discrete else min(gain, most - np.sqrt(most)))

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
        term_sets = list(family.term_sets(regression))
        # A table has already given each level of each parent its own weights.
        term_sets = term_sets[-1:] if tabled else term_sets
        fits = [cls(family, regression, design.codes(target), *one) for one in term_sets]
        yield from fits
        yield from min(fits, key=lambda fit: fit.cost)._with_products()

    def model(self) -> Softmax:
        encoder = self.family.design.encoder(self._terms)
        if self._pairs is not None:
            encoder = replace(
                encoder, pairs=np.argmax(self._pairs[..., None] == self._terms, axis=-1)
            )
        return Softmax(Linear(encoder, self._weights))

    def _features(self, rows: np.ndarray) -> np.ndarray:
        features = self.family.design.expand(self._terms, rows)
        if self._pairs is None:
            return features
        one, other = (self.family.design.expand(side, rows) for side in self._pairs)
        return np.vstack([features, one * other])

    def _with_products(self) -> Iterator[Logit]:
        family, design = self.family, self.family.design
        pairs = product_pairs(family, self.regression.view).T
        if not len(pairs):
            return
        residual = self.residual()
        products = design.expand(pairs[:, 0]) * design.expand(pairs[:, 1])
        scores = (residual @ products.T) ** 2 / (residual**2 @ (products**2).T + 1e-9)
        charge = 2 * family.parameter * (len(self.chances) - 1)
        if (
            wanted := scores.sum(axis=0) > charge
        ).any():  # a chi-square is twice a gain: half the charge
            charge = self._charge + charge * wanted.sum()
            yield Logit(family, self.regression, self.codes, self._terms, charge, pairs[wanted].T)
