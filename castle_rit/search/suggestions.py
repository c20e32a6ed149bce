"""Score tests on a fit's residual, which say which costly fits are worth making next."""

from functools import reduce

import numpy as np

from castle_rit.features.design import Design
from castle_rit.fitting.family import Family, Mechanism
from castle_rit.fitting.interactions import whitened
from castle_rit.kernels.arrays import GIVEN, RANKS
from castle_rit.kernels.gram import GAIN, NOVELTY, SAVING
from castle_rit.kernels.marks import PARENT, write_marks
from castle_rit.kernels.rows import covariances

# A concept that the parents explain all but this share of may do better in the place of one.
NEAR_COPY = 0.15


def suggested_marks(design: Design, child: int, fit: Mechanism | None) -> np.ndarray:
    """A family's marks; `fit` is None for a root."""
    family = fit.family if fit else Family(design, child, ())
    members, bars = family.members, design.base_charge * design.arrays.surcharges[child]
    view = fit.regression.view if fit else RANKS
    target = fit.regression.target if fit else design.views[RANKS, child]
    tests = [(view, target)] if fit else [(v, design.views[v, child]) for v in family.views]
    if fit and view != GIVEN:
        tests.append((GIVEN, design.views[GIVEN, child]))
    tests += [(RANKS, design.states[t]) for _, t in tests if t in design.states]
    first, *offers = (family.offers(*test) for test in dict.fromkeys(tests))
    drops = first[members, SAVING]
    if fit is None or fit.is_plain:
        offers.insert(0, first)
    else:  # least squares is off for the whole family, and may be by a quarter of that for a parent
        doubt = abs(fit.cost - fit.regression.cost) / 4
        offers *= fit.has_noise and not fit.is_stepped
        drops = np.minimum(drops + doubt, np.maximum(drops, -bars[members]))
    if fit:
        residuals = covariances(design.handle, view, whitened(fit.influence()), not fit.is_plain)
        offers.append(first := family.offers(view, target, residuals))
    savings = reduce(np.maximum, (offer[:, SAVING] for offer in offers)).copy()
    together = (first[:, NOVELTY] < NEAR_COPY) & (first[:, GAIN] > design.base_charge / 4)
    savings[members] = drops
    marks = np.zeros(len(savings), np.int8)
    marks[members] = PARENT
    write_marks(marks, savings, bars, together)
    marks[child] = 0
    return marks
