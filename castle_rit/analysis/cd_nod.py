"""CD-NOD (Huang and others, 2020) with a test that suits its context, the environment and time.

causal-learn's Fisher's z takes the context for one number, though environments have no order.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np
from causallearn.search.ConstraintBased.CDNOD import cdnod
from causallearn.utils.cit import CIT_Base, register_ci_test
from scipy.special import fdtrc

from castle_rit.values.blocks import standardise
from castle_rit.values.sizes import EXACT
from castle_rit.values.structure import Structure


def cd_nod(data: np.ndarray, structure: Structure, test: str, **keywords: Any) -> np.ndarray:
    """causal-learn's marks among the columns. `test` is the one that suits those."""
    environments, times = structure.environments, structure.times
    if environments is None and times is None:
        raise ValueError("CD-NOD needs environment= or time=.")
    index, context = np.zeros(len(data), int), []
    if times is not None:
        shares = (times - times.min()) / (np.ptp(times) + 1)
        # The chi-square test needs many rows in each period. A number follows a cubic trend.
        index = (shares * round(np.cbrt(len(data)))).astype(int)
        context.append(np.vander(shares - 0.5, 4)[:, :-1])
    if environments is not None:
        index = environments
        context.append(environments[:, None] == np.unique(environments)[1:])
    if test == "fisherz":
        register_ci_test(test := f"{__name__}.ContextTest", ContextTest)
        keywords["context"] = np.hstack(context)
    return cdnod(data, index[:, None], indep_test=test, **keywords).G.graph[:-1, :-1]


class ContextTest(CIT_Base):
    """The F test of a partial correlation, with the columns of `context` as the last variable."""

    def __init__(self, data: np.ndarray, context: np.ndarray, **keywords: Any) -> None:
        super().__init__(data, **keywords)
        self.method = type(self).__name__
        columns = standardise(np.hstack([data[:, :-1], context]))
        self.correlations = columns.T @ columns / len(columns)
        last = data.shape[1] - 1
        self.columns = [*([j] for j in range(last)), [*range(last, len(self.correlations))]]

    def __call__(self, one: int, other: int, given: Iterable[int] = ()) -> float:
        target, added = min(one, other), self.columns[max(one, other)]
        held = [column for j in given for column in self.columns[j]]
        (before, few), (after, many) = (self._fit(target, c) for c in (held, held + added))
        spare = self.sample_size - many - 1
        if many == few or spare < 1 or before < EXACT:
            return 1.0
        statistic = max(before / max(after, EXACT) - 1, 0) * spare / (many - few)
        return float(fdtrc(many - few, spare, statistic))

    def _fit(self, target: int, inputs: list[int]) -> tuple[float, int]:
        """The share of the target's variance that they leave, and their rank."""
        gram, products = (
            self.correlations[np.ix_(inputs, inputs)],
            self.correlations[inputs, target],
        )
        slopes, _, rank, _ = np.linalg.lstsq(gram, products, rcond=EXACT)
        return float(1 - slopes @ products), int(rank)
