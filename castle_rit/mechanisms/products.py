"""Interactions as products of two parents' columns, which cost about what a curve does."""

from collections.abc import Iterator

import numpy as np

from castle_rit.mechanisms.additive import Additive, Fitted
from castle_rit.mechanisms.design import Inputs
from castle_rit.mechanisms.family import Family, Mechanism
from castle_rit.mechanisms.interactions import interaction_share, product_pairs


class Products(Additive):
    """The additive mechanism, and those products that each pay BIC's charge."""

    def __init__(self, family: Family, fitted: Fitted, pairs: np.ndarray) -> None:
        super().__init__(family, fitted)
        self._pairs = pairs

    @classmethod
    def fits(cls, family: Family, best: Mechanism | None) -> Iterator[Mechanism]:
        if not isinstance(best, Additive) or len(best.own) > 1:
            return
        design, n = family.design, best.own.shape[1]
        pairs = product_pairs(family, best.regression.view)
        if not 0 < pairs.shape[1] < n / 10 or not family.kept(interaction_share, best):
            return
        terms, size = best.fitted.terms, len(best.fitted.terms)
        pairs = np.argmax(pairs[..., None] == terms, axis=-1)
        moments, sums = np.zeros((size + pairs.shape[1] + 1,) * 2), 0.0
        for part, rows in best.parts():
            features = np.vstack([_with_products(design.expand(terms, rows), pairs), best.errors[:, part]])
            moments += features @ features.T
            sums += features.sum(axis=1)
        moments -= np.outer(sums, sums) / n
        bar = 2 * design.parameter + np.log(pairs.shape[1])
        if not (chosen := _chosen(moments, size, n, bar)):
            return
        used = [*range(size), *(size + c for c in chosen)]
        shifts = np.linalg.solve(_firm(moments[np.ix_(used, used)]), moments[used, -1])
        offset, pairs, errors = np.take(sums, used) @ shifts / n, pairs[:, chosen], best.errors.copy()
        for part, rows in best.parts():
            errors[0, part] -= shifts @ _with_products(design.expand(terms, rows), pairs) - offset
        weights = np.append(shifts, -offset)
        weights[[*range(size), -1]] += best.fitted.weights[0]
        charge = best.fitted.charge + bar * len(chosen)
        yield cls(family, best.fitted._replace(weights=weights[None], errors=errors, charge=charge), pairs)

    def features(self, inputs: Inputs) -> np.ndarray:
        return _with_products(super().features(inputs), self._pairs)


def _with_products(features: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    return np.vstack([features, features[pairs[0]] * features[pairs[1]]])


def _firm(moments: np.ndarray) -> np.ndarray:
    return moments + np.diag(1e-10 * moments.diagonal() + 1e-12)


def _chosen(moments: np.ndarray, size: int, n: int, bar: float) -> list[int]:
    """Forward selection among the features after the first `size`. The last is the residual."""
    cross = moments[:size, size:]
    left = moments[size:, size:] - cross.T @ np.linalg.solve(_firm(moments[:size, :size]), cross)
    floors, chosen = 1e-6 * moments.diagonal()[size:-1] + 1e-12, list[int]()
    while True:
        shares = left[-1, :-1] ** 2 / np.maximum(left.diagonal()[:-1], floors) / (left[-1, -1] + 1e-300)
        if not n / 2 * shares[best := int(np.argmax(shares))] > bar or best in chosen:
            return chosen
        chosen.append(best)
        left = left - np.outer(left[best], left[best]) / max(left[best, best], floors[best])
