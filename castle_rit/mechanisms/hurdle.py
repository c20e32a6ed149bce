"""Whether a cell is at an atom or an extreme, as a logit of the parents.

If the parents do not predict that, the cell is a code or a gross error. If they do, it is part of
the effect: a ceiling that is reached, or the damage of a storm.
"""

import numpy as np

from castle_rit.mechanisms.design import Inputs
from castle_rit.mechanisms.family import Family
from castle_rit.mechanisms.logit import Logit


class Hurdle:
    def __init__(self, logit: Logit, cost: float) -> None:
        self._logit, self.cost = logit, cost

    @classmethod
    def of(cls, family: Family, version: int) -> "Hurdle | None":
        """None unless it pays. The edges are already paid for, so it pays only for parameters."""
        design = family.design
        if version not in design.states or not family.parents:
            return None
        regression = family.best_regression(design.states[version])
        refund = design.arrays.surcharges[family.child, family.members].sum()
        refund *= max(0.0, design.single - design.parameter)
        if regression.cost > refund:
            return None
        logit = min(Logit.of(family, regression), key=lambda fit: fit.cost)
        return cls(logit, logit.cost - refund) if logit.cost < refund else None

    def losses(self) -> np.ndarray:
        return self._logit.losses()

    def blend(self, inputs: Inputs, bulk: np.ndarray) -> np.ndarray:
        """The mean over all states, where that of the bulk is `bulk`."""
        family, states = self._logit.family, self._logit.codes
        means = np.bincount(states, family.block.cells[:, 0]) / np.bincount(states)
        chances = self._logit.chances_at(inputs)
        return (chances[0] * bulk + means[1:] @ chances[1:])[None]
