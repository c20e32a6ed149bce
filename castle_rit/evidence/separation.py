"""Whether a few neighbours make an edge's ends look unrelated, as PC would ask.

Noisy readings and a shared driver leave faint links that the score must fit, and that no cause
explains. Those links fade given the right one or two neighbours, and true edges seldom do.
"""

import numpy as np

from castle_rit.features.design import Design
from castle_rit.kernels.arrays import RANKS, START, WIDTH


class Separation:
    """Partial correlations of ranks, among the concepts that are one column."""

    def __init__(self, design: Design, dag: np.ndarray) -> None:
        spans = design.arrays.spans[design.views[RANKS]]
        gram = design.arrays.gram[spans[:, START, None], spans[:, START]]
        scales = (gram.diagonal() + 1e-12) ** -0.5
        self._correlations, self._rows = gram * scales * scales[:, None], design.rows
        self._one_column, self._dag, self._joined = spans[:, WIDTH] == 1, dag, dag | dag.T

    def of(self, cause: int, effect: int) -> tuple[float, float, float]:
        """The gain of a line given the other parents, and the least given any two neighbours or
        fewer, in nats; and by how much both ends are closer to some neighbour than to each other.
        """
        if not self._one_column[cause] & self._one_column[effect]:
            return 0.0, np.inf, 0.0
        near = (self._joined[cause] | self._joined[effect]) & self._one_column
        near[[cause, effect]] = False
        at = np.append([cause, effect], near.nonzero()[0])
        r = self._correlations[at[:, None], at] * (1 - 1e-9) + 1e-9 * np.eye(len(at))
        family = np.append([0, 1], 2 + self._dag[at[2:], effect].nonzero()[0])
        precision = np.linalg.inv(r[family[:, None], family])
        own = precision[0, 1] ** 2 / (precision[0, 0] * precision[1, 1])
        x, y, among = r[0, 2:], r[1, 2:], r[2:, 2:]
        # Row k is given neighbour k, and column l then given neighbour l as well.
        xy, xx, yy = (v[:, None] for v in (r[0, 1] - x * y, 1 - x * x, 1 - y * y))
        xl, yl, ll = x - x[:, None] * among, y - y[:, None] * among, 1 - among**2 + 1e-9
        squares = (xy - xl * yl / ll) ** 2 / np.abs((xx - xl**2 / ll) * (yy - yl**2 / ll) + 1e-30)
        least = squares.min(initial=r[0, 1] ** 2)
        detour = np.minimum(abs(x), abs(y)).max(initial=0.0)
        gains = -self._rows / 2 * np.log1p(-np.minimum([own, least], 1 - 1e-12))
        return gains[0], gains[1], float(np.log((1.001 - r[0, 1] ** 2) / (1.001 - detour**2)))
