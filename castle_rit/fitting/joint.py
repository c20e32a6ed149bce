"""The joint mechanism: a low-rank kernel regression on all parents at once, for interactions."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from castle_rit.features.design import Design
from castle_rit.fitting.additive import Additive, Fitted
from castle_rit.fitting.family import Family, Mechanism
from castle_rit.fitting.interactions import interaction_share
from castle_rit.fitting.kernel_ridge import KernelRidge, log_det
from castle_rit.kernels.charges import CURVE
from castle_rit.models.regressions import Surface
from castle_rit.values.sizes import LONG_ROWS, SAMPLE_ROWS

# The kernel has this many centres for each of up to four input columns.
CENTRES_PER_COLUMN = 30
# With more input columns than this, the centres are too far apart to follow anything.
MAX_INPUTS = 8
# A fit is tried if pairs of parents explain this share of what the additive mechanism leaves.
LEAST_INTERACTION = 0.03


class Joint(Additive):
    """child = line(parents) + f(parents) + noise, charged by the marginal likelihood of f.

    A first fit uses a round kernel. Its gradients then show which directions matter, and a second
    fit stretches the kernel to match, so that a weak or linear parent does not hide the others.
    Those two fits see some of the rows, the last one more, and all the rows score it.
    """

    is_quick = is_plain = False

    def __init__(self, base: Additive, ridge: KernelRidge, fitted: Fitted) -> None:
        super().__init__(base.family, fitted)
        self._surface = ridge.surface

    @classmethod
    def fits(cls, family: Family, best: Mechanism | None) -> Iterator[Mechanism]:
        if not isinstance(best, Additive) or not family.parents:
            return
        design, n = family.design, best.own.shape[1]
        lines = design.lines(best.regression.view, family.parents)
        k = len(lines)
        if not 1 < k <= min(MAX_INPUTS, n / 20):
            return
        if best.interactions + best.kept(interaction_share) < LEAST_INTERACTION:
            return
        inputs, rows = design.expand(lines, best.rows), design.kept(_shuffled, n)
        charge = CURVE + family.straight_charge(len(best.own))
        some, count = rows[: SAMPLE_ROWS // 2], min(CENTRES_PER_COLUMN * min(k, 4), n // 5)
        precision = np.exp(np.log(best.spreads).mean()) / best.spreads
        given = inputs[:, some], best.own[:, some], precision[some]
        # Two rows are then one length scale apart, on average.
        metric = np.diag(1 / inputs.std(axis=1).clip(1e-3)) / np.sqrt(2 * k)
        ridge = KernelRidge(*given, metric, count, -5)
        bar = (
            len(some) / 2 * log_det(best.errors[:, some] * precision[some])
            + best.fitted.charge
            - charge
        )
        shaping = 0.0
        for _ in range(2):
            if ridge.cost > bar + 2 * design.base_charge + (ridge.straight_cost - bar) / 4:
                return
            refined = KernelRidge(*given, ridge.stretched(), count, ridge.power)
            gain = ridge.cost + shaping - refined.cost - design.parameter * k
            if gain > 0:
                ridge, shaping = refined, design.parameter * k
            if gain < 5 * design.base_charge:
                break
        if len(rows) > len(some):
            ridge = KernelRidge(
                inputs[:, rows],
                best.own[:, rows],
                precision[rows],
                ridge.metric,
                count,
                ridge.power,
            )
        errors = np.empty(best.own.shape)
        if n > len(rows):
            errors = best.own - ridge.surface.at(inputs)
        errors[:, rows] = ridge.residual
        charge += (shaping + ridge.occam) * family.dependence
        change = n / 2 * (log_det(errors * precision) - log_det(best.errors * precision))
        if change + charge < best.fitted.charge:
            yield cls(best, ridge, best.fitted._replace(terms=lines, errors=errors, charge=charge))

    def location(self) -> Surface:
        design, terms = self.family.design, self.fitted.terms
        bounds = np.quantile(design.expand(terms, self.rows), [0, 1], axis=1, keepdims=True)
        return replace(self._surface, encoder=design.encoder(terms), bounds=bounds)


def _shuffled(design: Design, n: int) -> np.ndarray:
    """The rows that a kernel is fitted on, in an order that a sorted table does not bias."""
    return np.random.default_rng(0).choice(n, min(n, LONG_ROWS), replace=False)
