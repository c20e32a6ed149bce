"""The ordered probit: the child is a step function of f(parents) + normal noise.

A likelihood for intervals suits counts, ratings, ceilings and detection limits, whose noise is
lopsided near their ends. As additive noise it would fit only backwards.
"""

from collections.abc import Iterator

import numpy as np
from scipy.special import ndtr, ndtri, xlogy

from castle_rit._runtime.compiled import compiled
from castle_rit.mechanisms.design import Design, Inputs
from castle_rit.mechanisms.family import Family, Mechanism, Regression
from castle_rit.mechanisms.scales import GIVEN, RANKS
from castle_rit.mechanisms.versions import is_stepped

# Rarer values are merged into steps of about this share of the rows, and less in the tails.
STEPS = 30
# The normal law's distribution and density are looked up, at this many points a deviation.
RESOLUTION, FAR = 256, 8
_POINTS = np.arange(-FAR * RESOLUTION, FAR * RESOLUTION + 2) / RESOLUTION
_NORMAL = np.array([ndtr(_POINTS), np.exp(-0.5 * _POINTS**2) / np.sqrt(2 * np.pi)])


class Probit(Mechanism):
    def __init__(
        self, family: Family, regression: Regression, terms: np.ndarray, charge: float
    ) -> None:
        self.family, self.regression, self._terms = family, regression, terms
        design = family.design
        self._steps, self._counts = design.kept(_steps, family.child)
        own, means = design.own(regression.target), design.arrays.means[0, terms]
        features = design.expand(terms) - means[:, None]
        # Least squares on the normal scores is a start from which two or three steps are enough.
        gram = design.arrays.gram
        slopes = np.linalg.solve(
            gram[np.ix_(terms, terms)] + 1e-9 * np.eye(len(terms)), gram[terms, own]
        )
        noise = np.sqrt(max(1 - slopes @ gram[terms, own], 0.05))
        cuts = ndtri(np.cumsum(self._counts)[:-1] / design.rows)
        self._cuts, self._slopes, self._rows = _newton(
            features, self._steps, cuts / noise, slopes / noise
        )
        self._cuts += self._slopes @ means
        root = xlogy(self._counts, self._counts / design.rows).sum()
        self.cost = charge - np.log(self._rows[0]).sum() + root

    @classmethod
    def fits(cls, family: Family, best: Mechanism | None) -> Iterator[Mechanism]:
        design = family.design
        if family.block.is_scalar and is_stepped(
            design.versions[design.views[GIVEN, family.child]]
        ):
            regression = family.best_regression(design.views[RANKS, family.child])
            for terms, charge in family.designs(regression):
                yield cls(family, regression, terms, charge)

    def losses(self) -> np.ndarray:
        return np.log(self._counts[self._steps] / len(self._steps) / self._rows[0])

    def residual(self) -> np.ndarray:
        """A draw from each row's step, which is normal and free of the parents if the model holds."""
        mass, below = self._rows[0], self._rows[3]
        draws = np.random.default_rng(0).random(len(mass))
        return ndtri(np.clip(below + draws * mass, 1e-9, 1 - 1e-9))[None]

    def influence(self) -> np.ndarray:
        return self._rows[1:2]

    def predict(self, inputs: Inputs) -> np.ndarray:
        design = self.family.design
        features = design.expand(self._terms, of=design.encoded(self.regression.view, inputs))
        means = np.bincount(self._steps, self.family.block.cells[:, 0]) / self._counts
        return means[0] + np.diff(means) @ ndtr(self._slopes @ features - self._cuts[:, None])[None]

    @property
    def scale(self) -> str:
        return "ordered steps"


def _steps(design: Design, child: int) -> tuple[np.ndarray, np.ndarray]:
    """Each row's step, and each step's rows."""
    _, index, counts = np.unique(
        design.blocks[child].cells[:, 0], return_inverse=True, return_counts=True
    )
    if len(counts) > STEPS:
        middles = np.arcsin(np.sqrt((np.cumsum(counts) - counts / 2) / len(index))) * 2 / np.pi
        index = np.unique(np.floor(STEPS * middles), return_inverse=True)[1][index]
    return index, np.bincount(index)


def _newton(
    features: np.ndarray, steps: np.ndarray, cuts: np.ndarray, slopes: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    k, x = len(cuts), np.append(cuts, slopes)
    best, move, length = (x, np.zeros((0, 0)), -np.inf), np.zeros(len(x)), 1.0
    for _ in range(30):
        trial = best[0] + length * move
        rows, gradient, curvature = _derivatives(
            features, steps, trial[:k], trial[k:] @ features, _NORMAL
        )
        likelihood = np.log(rows[0]).sum()
        if not likelihood > best[2]:
            length /= 3
            if length < 0.03:
                break
            continue
        best, length = (trial, rows, likelihood), 1.0
        gradient[k:] = features @ rows[1]
        curvature[k:, k:] = (features * rows[2]) @ features.T
        move = np.linalg.solve(curvature + 1e-3 * np.eye(len(x)), gradient)
        if move @ gradient < 0.1:
            break
    return best[0][:k].copy(), best[0][k:], best[1]


@compiled
def _derivatives(
    features: np.ndarray,
    steps: np.ndarray,
    cuts: np.ndarray,
    fitted: np.ndarray,
    normal: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The gradient and curvature, but for the slopes' own; and four numbers for each row.

    Those are its step's chance, the slope and curvature of that chance's log in the fitted value,
    and the chance of a lower step.
    """
    k, (p, n) = len(cuts), features.shape
    rows, shifts = np.empty((4, n)), np.empty((2, n))
    gradient, curvature = np.zeros(k + p), np.zeros((k + p, k + p))
    for i in range(n):
        step = steps[i]
        a = max(-FAR, min(FAR, cuts[step - 1] - fitted[i])) if step else -FAR
        b = max(-FAR, min(FAR, cuts[step] - fitted[i])) if step < k else FAR
        side = -1.0 if a + b > 0 else 1.0  # the lower tail keeps its digits
        at_a, at_b = (side * a + FAR) * RESOLUTION, (side * b + FAR) * RESOLUTION
        u, v = int(at_a), int(at_b)
        below = normal[0, u] + (at_a - u) * (normal[0, u + 1] - normal[0, u])
        above = normal[0, v] + (at_b - v) * (normal[0, v + 1] - normal[0, v])
        # A row that the model rules out is as likely as one in n that fell anywhere.
        mass = max(side * (above - below), 0.0) + 1 / (n * (k + 1) * 10)
        low = (normal[1, u] + (at_a - u) * (normal[1, u + 1] - normal[1, u])) / mass
        high = (normal[1, v] + (at_b - v) * (normal[1, v + 1] - normal[1, v])) / mass
        lower, upper = max(low * (low - a), low * high), max(high * (high + b), low * high)
        shifts[0, i], shifts[1, i] = low * high - lower, low * high - upper
        rows[0, i], rows[1, i] = mass, low - high
        rows[2, i], rows[3, i] = lower + upper - 2 * low * high, below if side > 0 else 1 - below
        if step:
            gradient[step - 1] -= low
            curvature[step - 1, step - 1] += lower
        if step < k:
            gradient[step] += high
            curvature[step, step] += upper
        if 0 < step < k:
            curvature[step, step - 1] -= low * high
            curvature[step - 1, step] -= low * high
    sums = np.empty((k + 1, 2))
    for f in range(p):
        for step in range(k + 1):
            sums[step, 0] = sums[step, 1] = 0.0
        feature = features[f]
        for i in range(n):
            step = np.uint64(steps[i])
            sums[step, 0] += shifts[0, i] * feature[i]
            sums[step, 1] += shifts[1, i] * feature[i]
        for cut in range(k):
            curvature[cut, k + f] = curvature[k + f, cut] = sums[cut + 1, 0] + sums[cut, 1]
    return rows, gradient, curvature
