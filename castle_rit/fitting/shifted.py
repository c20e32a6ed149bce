"""An additive mechanism that holds in most environments, and pays for each in which it does not.

The right direction of an edge needs the fewest exceptions, which is how experiments direct it.
"""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from castle_rit.features.design import NO_ROWS, Design
from castle_rit.fitting.additive import Additive
from castle_rit.fitting.family import Family, Mechanism, cheaper_fits
from castle_rit.fitting.joint import Joint
from castle_rit.fitting.products import Products
from castle_rit.fitting.roots import noise_of
from castle_rit.kernels.arrays import DISCRETE, GIVEN
from castle_rit.kernels.charges import edge_charge
from castle_rit.kernels.entropy import entropy
from castle_rit.kernels.shifts import DEVIATION, INTERCEPT, SLOPE, shifted_cost
from castle_rit.models.continuous import Continuous, Noise
from castle_rit.models.regressions import Grouping


def shift_charges(design: Design) -> np.ndarray:
    """(concepts, environments): what a shift pays. A stated target pays only for a parameter, and
    a concept that is stated to be none pays twice an edge's charge."""
    assert design.regimes
    usual = design.base_charge * design.arrays.surcharges[:, [design.regimes.concept]]
    return np.where(
        design.regimes.targets > 0, design.parameter, usual * (1 - design.regimes.targets)
    )


class Shifted(Additive):
    """`base` is a fit with the environment among its parents, or else of the other parents."""

    is_plain = False

    def __init__(self, family: Family, base: Additive) -> None:
        design, (_, terms, weights, rows, own, errors, charge, _) = family.design, base.fitted
        environment, self._base = family.parents[-1], base
        bars, self._scaled = design.kept(shift_charges)[family.child], np.empty(own.shape[1])
        self.found = np.empty((len(bars), 5))
        cost, extra = shifted_cost(
            design.handle, family.child, base.regression.target, environment, terms, weights[0],
            rows, own[0], errors[0], bars, self.found, self._scaled,
        )  # fmt: skip
        self._spreads = self.found[design.codes(design.levels[environment])[rows], DEVIATION]
        self._offsets = np.zeros(len(bars))
        """What `base` adds in each environment."""
        if base.family is family:
            self._offsets[1:] = weights[0, :-1][
                np.isin(terms, design.own(design.levels[environment]))
            ]
        else:
            surcharge = design.arrays.surcharges[family.child, environment]
            charge += edge_charge(design.base_charge, len(bars) - 1, surcharge)
        fitted = base.fitted._replace(
            regression=family.regression(base.regression.view),
            errors=(self._scaled * self._spreads)[None],
            charge=charge + extra,
        )
        super().__init__(family, fitted)
        self.costs = cost, base.costs[1]

    @classmethod
    def fits(cls, family: Family, best: Mechanism | None) -> Iterator[Shifted]:
        design = family.design
        if design.regimes and design.regimes.concept in family.parents and family.block.is_scalar:
            for view in family.views:
                is_smooth = design.version(view, family.child).form != DISCRETE
                if is_smooth and (base := Additive.of(family, family.regression(view))).own.size:
                    yield cls(family, base)

    @staticmethod
    def as_given(family: Family) -> Shifted | None:
        """On another scale than the given one, a far environment might be set aside as extreme."""
        base = Additive.of(family, family.regression(GIVEN))
        return Shifted(family, base) if base.own.size else None

    def bulk(self) -> Continuous:
        shared = noise_of(self.family.design, self.regression.target, self._scaled[None])[0]
        noises = tuple(
            Noise(shared.laws, own[INTERCEPT] - own[SLOPE] * offset, own[SLOPE], own[DEVIATION])
            for own, offset in zip(self.found, self._offsets)
        )
        grouping = Grouping(self.family.parents[-1], *[np.arange(len(noises))] * 2)
        return Continuous(self.version.unfenced, self._base.location(), noises, np.eye(1), grouping)

    @property
    def spread_varies(self) -> bool:
        return False

    def unscaled_residual(self) -> np.ndarray:
        return self.residual()

    @cached_property
    def _noise(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        losses = np.log(self._spreads)
        entropy(self._scaled, self.step, self.copies, losses, NO_ROWS)
        return losses, self.errors, self._spreads


class ShiftedInteractions(Shifted):
    """The mechanism that most environments share has products, or is a kernel regression."""

    is_quick = False

    @classmethod
    def fits(cls, family: Family, best: Mechanism | None) -> Iterator[Shifted]:
        design = family.design
        if not (design.regimes and design.regimes.concept in family.parents[2:]):
            return
        if isinstance(best, Additive) and family.block.is_scalar:
            usual = Family(design, family.child, family.parents[:-1])
            shared = Additive.of(usual, usual.regression(best.regression.view))
            for fit in cheaper_fits(usual, (Products, Joint), shared):
                assert isinstance(fit, Additive)
                yield cls(family, fit)
