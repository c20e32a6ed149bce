"""An adjusted mean slope with its error, by statsmodels, on the curves that the mechanisms use."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.linalg import qr
from scipy.special import ndtri, stdtrit
from statsmodels.genmod.families import Binomial, Gaussian
from statsmodels.genmod.generalized_linear_model import GLM

from castle_rit.evidence.slopes import in_units, neighbours
from castle_rit.mechanisms.arrays import START, STOP, VOID, WIDTH
from castle_rit.mechanisms.design import Design
from castle_rit.mechanisms.family import Family
from castle_rit.mechanisms.scales import GIVEN
from castle_rit.values.series import likeness
from castle_rit.values.structure import Structure

# A model has at most one term for this many rows; a logit, for this many of the rarer outcome.
ROWS_PER_TERM = 4
EVENTS_PER_TERM = 8
# With this many rows for each, every covariate gets this many curves, whether they pay or not.
SPARE_ROWS, SPARE_CURVES = 40, 2
# The chi-square at which the effect is let vary: about the 1% level.
MODIFIER = 6.0
# Errors are clustered by subject if there are this many, or if the cause describes the subject.
CLUSTERS = 15


class Estimate(NamedTuple):
    value: float
    error: float


def pooled(draws: Sequence[Estimate], seen: float) -> Estimate:
    """Rubin's rule over tables whose gaps were filled apart, or else the error of the share `seen`
    of the rows that have both ends, whichever is the larger."""
    values, errors = np.transpose(draws)
    between = values.std(ddof=1) * np.sqrt(1 + 1 / len(draws)) if len(draws) > 1 else 0.0
    within = np.hypot.reduce(errors) / np.sqrt(len(draws))
    return Estimate(float(values.mean()), float(max(np.hypot(within, between), within / seen**0.5)))


def strongest(design: Design, cause: int, effect: int, covariates: Sequence[int]) -> list[int]:
    """As many as the rows can carry, by how closely they are related to both ends."""
    related = (design.arrays.correlations[cause] + 0.1) * design.arrays.correlations[effect]
    ranked = sorted(covariates, key=lambda j: -related[j])
    widths = np.cumsum(design.arrays.spans[design.views[GIVEN, ranked], WIDTH])
    return sorted(
        np.compress(widths < design.seen([cause, effect]).sum() / ROWS_PER_TERM, ranked).tolist()
    )


def adjusted_slope(
    design: Design,
    structure: Structure,
    cause: int,
    effect: int,
    covariates: Sequence[int],
    usable: np.ndarray,
) -> Estimate:
    """The mean over the rows in the mask `usable`."""
    one = design.blocks[cause]
    other = design.blocks[effect]
    spans = design.arrays.spans[design.views[GIVEN]]
    members = [cause, effect, *covariates]
    rows = np.flatnonzero(
        usable & (design.arrays.aside[design.views[GIVEN, members]] != VOID).all(axis=0)
    )
    of_effect = Family(design, effect, (cause, *covariates)).regression(GIVEN).sizes
    sizes = np.maximum(
        of_effect[1:], Family(design, cause, tuple(covariates)).regression(GIVEN).sizes
    )
    if len(rows) > SPARE_ROWS * len(covariates):
        sizes = np.maximum(
            sizes,
            np.minimum(
                spans[covariates, STOP] - spans[covariates, START],
                spans[covariates, WIDTH] * (1 + SPARE_CURVES),
            ),
        )
    terms = [np.arange(start, start + size) for start, size in zip(spans[covariates, START], sizes)]
    held = _independent(design.expand(np.concatenate([np.zeros(0, int), *terms]), rows))
    own_terms = spans[cause, START] + np.arange(
        of_effect[0] if one.has_density and one.curves is None else 1
    )

    def own(cells: np.ndarray) -> np.ndarray:
        return design.expand(own_terms, of=design.encoded(GIVEN, {cause: cells[:, None]}))

    cells, outcome = one.cells[rows, 0], other.cells[rows, 0].astype(float)
    low, high = (
        (np.full(len(rows), code) for code in one.sorted_levels)
        if one.kind == "categorical"
        else neighbours(cells)
    )
    run = np.ones(len(rows)) if one.kind == "categorical" else high - low
    if other.kind == "categorical":
        outcome = 1.0 * (outcome == other.sorted_levels[1])
    line = own(cells)[0]
    if not (line - line.mean() - held.T @ (held @ line) / len(rows)).std() > 1e-6:
        raise ValueError(
            f"{one.name!r} is determined by what must be adjusted for, so its effect "
            "cannot be told from theirs. If that is its own past, pass lags=0."
        )
    modifiers = _modifiers(own(cells), held, outcome)

    def matrix(at: np.ndarray) -> np.ndarray:
        return np.vstack([np.ones(len(rows)), own(at), held, own(at)[0] * modifiers]).T

    x = matrix(cells)
    events = min(outcome.sum(), (1 - outcome).sum()) if other.kind == "categorical" else 0
    family = Binomial() if events > EVENTS_PER_TERM * x.shape[1] else Gaussian()
    options, widening = _errors(structure.take(rows), line)
    fit = GLM(outcome, x, family).fit(**options)
    rises, gradient = np.zeros(len(rows)), np.zeros(x.shape[1])
    for sign, at in (1, matrix(high)), (-1, matrix(low)):
        rises += sign * family.link.inverse(at @ fit.params) / run
        gradient += sign * (family.link.inverse_deriv(at @ fit.params) / run) @ at / len(rows)
    variance = gradient @ fit.cov_params() @ gradient * len(rows) / fit.df_resid
    variance = (variance + rises.var() / len(rows)) * widening**2
    return Estimate(
        *(in_units(np.array([[size]]), one, other) for size in (rises.mean(), np.sqrt(variance)))
    )


def _independent(features: np.ndarray) -> np.ndarray:
    """Centred, uncorrelated rows of variance 1 that span the same."""
    if not len(features):
        return features
    basis, factor, _ = qr(
        (features - features.mean(axis=1, keepdims=True)).T, mode="economic", pivoting=True
    )
    return basis[:, abs(factor.diagonal()) > 1e-7 * np.sqrt(features.shape[1])].T * np.sqrt(
        features.shape[1]
    )


def _modifiers(own: np.ndarray, held: np.ndarray, outcome: np.ndarray) -> np.ndarray:
    """The blend of covariates that predicts the cause, if the effect's size follows it.

    Least squares weighs rows by how uncertain the cause is in them, and would miss the mean then.
    """
    if not len(held):
        return held
    index = _independent((held @ own[0])[None] @ held)
    basis = _independent(np.vstack([own, held]))
    left = np.vstack([outcome, index * own[0]])
    left -= left.mean(axis=1, keepdims=True) + left @ basis.T @ basis / len(outcome)
    scores = left[1:] * left[0]
    return index[scores.sum(axis=1) ** 2 > MODIFIER * (scores**2).sum(axis=1) + 1e-12]


def _errors(structure: Structure, cause: np.ndarray) -> tuple[dict[str, Any], float]:
    """statsmodels's options, and how much wider than a normal interval Student's is."""
    subjects = structure.subjects
    if subjects is not None and (count := len(np.unique(subjects))) > 2:
        is_trait = likeness(cause[:, None], subjects)[0] > 0.97
        if count >= CLUSTERS or is_trait:
            options = {"cov_type": "cluster", "cov_kwds": {"groups": subjects}}
            return options, float(stdtrit(count - 2, 0.975) / ndtri(0.975))
    if structure.steps is not None:
        lags = round(len(structure.steps) ** (1 / 3))
        return {"cov_type": "HAC", "cov_kwds": {"maxlags": lags}}, 1.0
    return {"cov_type": "HC0"}, 1.0
