"""Interactions as products of two parents' columns, which cost about what a curve does."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from castle_rit.features.encoders import Linear
from castle_rit.fitting.additive import Additive
from castle_rit.fitting.family import Family, Mechanism
from castle_rit.fitting.interactions import interaction_share, product_pairs


class Products(Additive):
    """The additive mechanism, and those products that each pay BIC's charge.

    Rows are weighted by their precision, which alone may pay where the spread varies.
    """

    is_quick = is_plain = False

    def __init__(self, base: Additive, pairs: np.ndarray) -> None:
        design, terms, n = base.family.design, base.fitted.terms, base.own.shape[1]
        pairs, size = np.argmax(pairs[..., None] == terms, axis=-1), len(terms) + 1
        moments = np.zeros((size + pairs.shape[1] + 1,) * 2)
        for part, rows in base.parts():
            features = np.vstack(
                [_with_products(design.expand(terms, rows), pairs), base.errors[:, part]]
            )
            features /= base.spreads[part]
            moments += features @ features.T
        bar = (2 * design.parameter + np.log(max(pairs.shape[1], 1))) * base.family.dependence
        chosen, self.interactions = _chosen(moments, size, n, bar)
        used = [*range(size), *(size + c for c in chosen)]
        shifts = np.linalg.solve(_with_ridge(moments[used][:, used]), moments[used, -1])
        self._pairs, errors = pairs[:, chosen], base.errors.copy()
        for part, rows in base.parts():
            errors[0, part] -= shifts @ _with_products(design.expand(terms, rows), self._pairs)
        shifts[:size] += base.fitted.weights[0]
        charge = base.fitted.charge + bar * len(chosen)
        weights = shifts[None]
        super().__init__(
            base.family, base.fitted._replace(weights=weights, errors=errors, charge=charge)
        )

    @classmethod
    def fits(cls, family: Family, best: Mechanism | None) -> Iterator[Mechanism]:
        if not isinstance(best, Additive) or len(best.own) > 1 or not best.own.size:
            return
        pairs = product_pairs(family, best.regression.view)
        if 0 < pairs.shape[1] < best.own.size / 10 and best.kept(interaction_share):
            yield cls(best, pairs)
        elif best.spread_varies:
            yield cls(best, pairs[:, :0])

    def location(self) -> Linear:
        size, (weights,) = len(self.fitted.terms), self.fitted.weights
        encoder = replace(self.family.design.encoder(self.fitted.terms), pairs=self._pairs)
        return Linear(encoder, np.append(np.delete(weights, size), weights[size])[None])


def _with_products(features: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    return np.vstack(
        [features, np.ones(features.shape[1]), features[pairs[0]] * features[pairs[1]]]
    )


def _with_ridge(moments: np.ndarray) -> np.ndarray:
    return moments + np.diag(1e-10 * moments.diagonal() + 1e-12)


def _chosen(moments: np.ndarray, size: int, n: int, bar: float) -> tuple[list[int], float]:
    """Forward selection among the features after the first `size`, and the share that they explain
    of the last, which is the residual.
    """
    cross = moments[:size, size:]
    left = moments[size:, size:] - cross.T @ np.linalg.solve(
        _with_ridge(moments[:size, :size]), cross
    )
    floors, chosen = 1e-6 * moments.diagonal()[size:-1] + 1e-12, list[int]()
    whole = left[-1, -1] + 1e-300
    while len(chosen) < len(floors):
        shares = (
            left[-1, :-1] ** 2 / np.maximum(left.diagonal()[:-1], floors) / (left[-1, -1] + 1e-300)
        )
        if not n / 2 * shares[best := int(np.argmax(shares))] > bar or best in chosen:
            break
        chosen.append(best)
        left = left - np.outer(left[best], left[best]) / max(left[best, best], floors[best])
    return chosen, 1 - left[-1, -1] / whole if chosen else 0.0
