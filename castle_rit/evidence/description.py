"""What the mechanisms of a graph say: their slopes and scales, and where they shift."""

from collections.abc import Iterator
from typing import get_args

import numpy as np
from scipy.special import kl_div

from castle_rit._runtime.threads import Workers
from castle_rit.evidence.slopes import in_units, local_slopes, total_slopes
from castle_rit.fitting.family import Mechanism
from castle_rit.fitting.shifted import Shifted, shift_charges
from castle_rit.kernels.arrays import BULK, VOID
from castle_rit.kernels.charges import edge_charge
from castle_rit.kernels.shifts import CHANGE, EVIDENCE
from castle_rit.rows.sample import Sample
from castle_rit.search.full import Fitter
from castle_rit.values.evidence import Change, Computation, Description, Shift
from castle_rit.values.graphs import parents_of, topological_order


def described(sample: Sample, score: Fitter, dag: np.ndarray, workers: Workers) -> Description:
    d, blocks = sample.size, sample.blocks

    def describe(child: int) -> tuple[dict[int, np.ndarray], str, bool, list[Shift]]:
        fit = score.fit(child, parents := parents_of(dag, child))
        causes = [j for j in parents if j < d + len(sample.lagged)]
        shifts = list(_shifts(score, fit)) if sample.regimes and dag[-1, child] else []
        by_cause = dict(zip(causes, local_slopes(fit, causes)))
        return by_cause, fit.scale, fit.is_exact and parents[-1] < d, shifts

    slopes, scales, local, determined, shifts = np.zeros(dag.shape), [""] * d, {}, [], list[Shift]()
    children = np.flatnonzero(dag.any(axis=0)).tolist()
    for child, (found, scale, is_exact, own) in zip(
        children, workers.for_arrays(sample.rows).map(describe, children, "slopes")
    ):
        for cause, rows in found.items():
            slopes[cause, child] = in_units(rows.mean(axis=2), blocks[cause], blocks[child])
            if cause < d:
                local[cause, child] = rows
        determined += [Computation(child, parents_of(dag, child), "function")] * is_exact
        scales[child], shifts = scale, shifts + own
    totals = total_slopes(blocks[:d], topological_order(dag[:d, :d]), local)
    return Description(slopes, totals, tuple(scales), tuple(determined), tuple(shifts))


def _shifts(score: Fitter, best: Mechanism) -> Iterator[Shift]:
    """A number's come from its mechanism. Other concepts are tested in each environment."""
    family, design, child = best.family, best.family.design, best.family.child
    if (held := family.block.held) is not None:
        counts = np.bincount(design.codes(design.levels[-1])[held])
        for code in counts.nonzero()[0].tolist():  # what it gains to know which rows have the value
            yield Shift(code, child, "causes", counts[code] * np.log(design.rows / counts[code]))
    if fits := [best] if isinstance(best, Shifted) else list(Shifted.fits(family, None)):
        fit = min(fits, key=lambda fit: fit.cost)
        found = ((_has_far_environment(fit) and Shifted.as_given(family)) or fit).found
        for code in found[:, CHANGE].nonzero()[0].tolist():
            change = get_args(Change)[int(found[code, CHANGE]) - 1]
            # The gain over one mechanism for all, whose variance would have taken up the shift.
            evidence = design.rows / 2 * np.log1p(2 * found[code, EVIDENCE] / design.rows)
            yield Shift(code, child, change, evidence)
        return
    codes, others = design.codes(design.levels[-1]), family.parents[:-1]
    residual = score.fit(child, others).residual() if others else family.block.values.T
    residual = np.nan_to_num(residual - np.nanmean(residual, axis=1, keepdims=True))
    sizes = np.bincount(codes, minlength=len(design.blocks[-1].levels))
    means = np.array([np.bincount(codes, row, len(sizes)) for row in residual]) / sizes.clip(1)
    bars = design.kept(shift_charges)[child]
    precision = np.linalg.pinv(np.atleast_2d(np.cov(residual - means[:, codes])))
    gaps = means[:, :, None] - means[:, None]
    variances = 1 / sizes.clip(1e-9) + 1 / sizes.clip(1e-9)[:, None]
    gains = np.einsum("aij,ab,bij->ij", gaps, precision, gaps) / 2 / variances
    prices = np.array([edge_charge(bar, len(residual), 1.0) for bar in bars])
    usual = np.argmin(np.minimum(gains, prices).sum(axis=1))
    for code in np.flatnonzero(gains[usual] > prices).tolist():
        yield Shift(code, child, "level", gains[usual, code])


def _has_far_environment(fit: Shifted) -> bool:
    """Whether the extremes gather in one. Another scale would squeeze them, or set them aside."""
    design, family = fit.family.design, fit.family
    codes = design.codes(design.levels[-1])
    versions = design.views[BULK, [family.child, *family.parents]]
    is_far = (design.arrays.aside[versions] & VOID).any(axis=0)
    sizes, far = np.bincount(codes), np.bincount(codes, is_far)
    return bool(kl_div(far, sizes * is_far.mean()).max() > design.base_charge)
