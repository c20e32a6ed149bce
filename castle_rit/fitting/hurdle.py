"""Whether a cell is at an atom or an extreme, as a logit of the parents.

If the parents do not predict that, the cell is a code or a gross error. If they do, it is part of
the effect: a ceiling that is reached, or the damage of a storm.
"""

from functools import cached_property

import numpy as np

from castle_rit.fitting.family import Family
from castle_rit.fitting.logit import Logit, margin_entropy
from castle_rit.models.discrete import Discrete


class Hurdle:
    """It pays only for parameters, since the edges are paid for. It is fitted only if asked."""

    def __init__(self, family: Family, states: int | None) -> None:
        self._design = design = family.design
        self.lower_bound = 0.0
        """A cost that it is unlikely to beat, from least squares."""
        if states is not None:
            # `family` keeps this hurdle, and a cycle would keep the table's rows from being freed.
            self._family = Family(design, family.child, family.parents)
            self._regression = family.best_regression(states)
            self._paid_already = design.arrays.surcharges[family.child, family.members].sum()
            self._paid_already *= max(0.0, design.base_charge - design.parameter)
            self._most = design.kept(margin_entropy, states)
            # Least squares may predict a gain far above a rare state's whole entropy.
            least = family.straight_charge(design.versions[states].width) - self._most
            lower_bound = max(
                2 * (self._regression.cost - self._paid_already), least - self._paid_already
            )
            self.lower_bound = min(0.0, lower_bound)

    @property
    def cost(self) -> float:
        return self._logit.cost - self._paid_already if self._logit else 0.0

    def losses(self) -> np.ndarray:
        return self._logit.losses() if self._logit else np.zeros(self._design.rows)

    def conditional(self) -> Discrete | None:
        return self._logit.over(np.arange(len(self._logit.chances))) if self._logit else None

    @cached_property
    def _logit(self) -> Logit | None:
        if not self.lower_bound:
            return None
        family, regression, best, bar = self._family, self._regression, None, self._paid_already
        codes = self._design.codes(regression.target)
        for terms, charge in sorted(family.term_sets(regression), key=lambda one: one[1]):
            if charge - self._most < bar:
                logit = Logit(family, regression, codes, terms, charge)
                if logit.cost < bar:
                    best, bar = logit, logit.cost
        return best
