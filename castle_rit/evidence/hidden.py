"""Whether an edge does better as a link between two noises, which a hidden cause would make.

An edge that stands in for one also induces false edges: the effect takes the cause's own parents,
only to subtract them from it again.
"""

import numpy as np
from scipy.special import ndtri

from castle_rit.features.design import Design
from castle_rit.fitting.family import Family
from castle_rit.kernels.arrays import GIVEN, START
from castle_rit.kernels.charges import CURVE, edge_charge
from castle_rit.search.full import Fitter

# The link may be a polynomial of this degree in the bounded noise.
DEGREE = 4


def noise_link(
    score: Fitter,
    cause: int,
    cause_parents: tuple[int, ...],
    effect: int,
    effect_parents: tuple[int, ...],
) -> tuple[float, tuple[int, ...]]:
    """What the effect saves, by least squares, if it takes the cause's noise in place of the cause;
    and the parents that it then no longer needs.
    """
    if not cause_parents:
        return 0.0, ()
    design, view = score.design, score.fit(effect, effect_parents).regression.view
    regression = Family(design, effect, effect_parents).regression(view)
    starts = design.arrays.spans[design.views[view, list(effect_parents)], START]
    spans = {
        j: np.arange(a, a + size) for j, a, size in zip(effect_parents, starts, regression.sizes)
    }
    owners = np.concatenate([np.full(len(span), j) for j, span in spans.items()])
    noise = np.nan_to_num(score.fit(cause, cause_parents).unscaled_noise()[0])
    bounded = noise / np.sqrt(4 * noise.var() + noise * noise + 1e-30)
    rows = np.vstack([
        design.expand(np.concatenate([*spans.values(), design.own(regression.target)])),
        noise / (noise.std() + 1e-30),
        *(bounded**power for power in range(2, DEGREE + 1)),
    ])  # fmt: skip
    rows -= rows.mean(axis=1, keepdims=True)
    moments, target = rows @ rows.T / design.rows + 1e-12 * np.eye(len(rows)), len(owners)

    def cost(parents: list[int], degree: int) -> float:
        at = [c for c, j in enumerate(owners) if j in parents]
        at += [*range(target + 1, target + 1 + degree), target]
        left = np.linalg.inv(moments[at][:, at])[-1, -1] ** -1
        sizes = [len(spans[j]) for j in parents] + [degree] * (degree > 0)
        charges = sum(
            edge_charge(design.base_charge, size, 1.0) + CURVE * (size > 1) for size in sizes
        )
        return design.rows / 2 * np.log(max(left, 1e-30)) + charges

    kept = [j for j in effect_parents if j != cause]
    best, degree = min((cost(kept, degree), degree) for degree in (1, DEGREE))
    for parent in set(kept) & set(cause_parents):
        fewer = [j for j in kept if j != parent]
        if (other := cost(fewer, degree)) < best:
            best, kept = other, fewer
    return cost(list(effect_parents), 0) - best, tuple(
        j for j in effect_parents if j != cause and j not in kept
    )


def shared_sizes(
    score: Fitter,
    cause: int,
    cause_parents: tuple[int, ...],
    effect: int,
    effect_parents: tuple[int, ...],
) -> float:
    """The chi-square between the sizes of the cause's noise and the effect's.

    It sees the hexagon or star that a shared non-Gaussian term makes, sooner than HSIC does.
    """
    design = score.design
    noise = (
        score.fit(cause, cause_parents).unscaled_noise()
        if cause_parents
        else design.expand(design.own(design.views[GIVEN, cause]))
    )
    pair = np.array([noise[0], score.fit(effect, effect_parents).unscaled_noise()[0]])
    pair = pair[:, ~np.isnan(pair.sum(axis=0))]
    if not pair.size:
        return 0.0
    for row in pair:
        row[np.argsort(row)] = design.kept(_sizes, len(row))
    return float(pair[0] @ pair[1]) ** 2 * pair.shape[1]


def _sizes(design: Design, rows: int) -> np.ndarray:
    """The squares of bounded normal scores, centred and of length 1."""
    squares = ndtri((np.arange(rows) + 1) / (rows + 1)).clip(-2.5, 2.5) ** 2
    return (squares - squares.mean()) / (squares.std() * np.sqrt(rows) + 1e-30)
