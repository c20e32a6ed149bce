"""The additive mechanism: on some scale, a line or a curve in each parent, plus noise."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from castle_rit._runtime.compiled import compiled
from castle_rit.mechanisms.arrays import (
    APART,
    DISCRETE,
    FORM,
    PARAMETER,
    ROOT,
    SHAPED,
    STEP,
    opened,
)
from castle_rit.mechanisms.design import NO_ROWS, Inputs
from castle_rit.mechanisms.entropy import entropy
from castle_rit.mechanisms.family import Family, Mechanism, Regression
from castle_rit.mechanisms.hurdle import Hurdle
from castle_rit.mechanisms.noise import noise_cost
from castle_rit.mechanisms.rows import least_squares
from castle_rit.mechanisms.scales import LOGS, RANKS

# Another scale than the given one pays for this many parameters: an origin and a power.
SCALE_PARAMETERS = 2
# A prediction averages over this many quantiles of the noise.
NOISE_QUANTILES = (np.arange(16) + 0.5) / 16


@compiled
def noise_costs(
    handle: int, view: int, target: int, own: np.ndarray, residual: np.ndarray
) -> tuple[float, float]:
    """The cost of `residual`; and that of `own` on the same rows, less the scale's charge."""
    arrays = opened(handle)
    step, shaped = arrays.noises[target, STEP], arrays.spans[target, FORM] == SHAPED
    parameter, nothing = arrays.numbers[0, PARAMETER], arrays.noises[0, :0]
    if not own.size:
        return np.inf, 0.0
    cost = noise_cost(own, residual, step, shaped, parameter, nothing, nothing)
    root = arrays.noises[target, ROOT]
    if own.shape[1] < arrays.aside.shape[1] - arrays.spans[target, APART]:
        root = noise_cost(own, own, step, shaped, np.inf, nothing, nothing)
    return cost, root - SCALE_PARAMETERS * parameter * (view >= LOGS)


class Additive(Mechanism):
    """The child's atoms and extremes are left to a `Hurdle`.

    A row in which a parent's value is void gains nothing, so a gross error misleads no slope.
    """

    def __init__(self, family: Family, regression: Regression) -> None:
        self.family, self.regression = family, regression
        design, (view, target, sizes, _, self.charge) = family.design, regression
        self.version = design.versions[target]
        self.terms, self.weights, kept, self.own, self.errors = least_squares(
            design.handle, view, target, family.members, sizes
        )
        self.rows = kept if len(kept) or not self.own.size else slice(None)
        self.hurdle = Hurdle.of(family, target)
        self.cost = self._total_cost()

    @classmethod
    def fits(cls, family: Family, best: Mechanism | None) -> Iterator[Mechanism]:
        design, least = family.design, np.inf
        for view in family.views:
            if design.versions[design.views[view, family.child]].form != DISCRETE:
                regression = family.regression(view)
                # Ranks are normal by construction, so least squares tells whether they can win.
                if view != RANKS or regression.cost < least:
                    fit = cls(family, regression)
                    least = min(least, fit.cost)
                    yield fit

    def losses(self) -> np.ndarray:
        losses = self.hurdle.losses() if self.hurdle else np.zeros(self.family.design.rows)
        losses[self.rows] += self._noise[0] - self._fit_noise(self.own, np.inf)[0]
        return losses

    def residual(self) -> np.ndarray:
        return self._on_all_rows(self._noise[1] / self._noise[2])

    def unscaled_residual(self) -> np.ndarray:
        return self._on_all_rows(self._noise[1])

    @property
    def spread_varies(self) -> bool:
        return bool(np.ptp(self._noise[2]) > 0)

    def influence(self) -> np.ndarray:
        _, errors, spreads = self._noise
        if len(errors) > 1:
            return self.residual()
        slopes = np.empty(len(spreads))
        entropy(errors[0] / spreads, self.step, self.version.form == SHAPED, NO_ROWS, slopes)
        return self._on_all_rows(slopes[None] / spreads)

    def predict(self, inputs: Inputs) -> np.ndarray:
        locations, means = self.locations(inputs), []
        for axis, location, errors in zip(self.version.axes, locations, self.errors):
            noise = np.quantile(errors, NOISE_QUANTILES) if axis.scale.name else np.zeros(1)
            means.append(axis.decode(location + noise[:, None]).mean(axis=0))
        return self.hurdle.blend(inputs, means[0]) if self.hurdle else np.array(means)

    def locations(self, inputs: Inputs) -> np.ndarray:
        """The fitted values on the mechanism's scale."""
        design = self.family.design
        terms = design.expand(self.terms, of=design.encoded(self.regression.view, inputs))
        return self.weights[:, :-1] @ terms + self.weights[:, -1:]

    @property
    def scale(self) -> str:
        parts = [self.version.scale]
        if apart := self.family.design.arrays.spans[self.regression.target, APART]:
            parts.append(f"{apart:,} cells apart")
        return ", ".join(filter(None, parts))

    @property
    def step(self) -> float:
        return self.family.design.arrays.noises[self.regression.target, STEP]

    def _total_cost(self) -> float:
        handle, (view, target, *_) = self.family.design.handle, self.regression
        # A vector's columns are regressed on each other in place.
        own, errors = (a if len(a) == 1 else a.copy() for a in (self.own, self.errors))
        self.noise_cost, root = noise_costs(handle, view, target, own, errors)
        return self.noise_cost - root + self.charge + (self.hurdle.cost if self.hurdle else 0.0)

    @cached_property
    def _noise(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        return self._fit_noise(self.errors, self.family.design.parameter)

    def _fit_noise(self, errors: np.ndarray, parameter: float) -> tuple[np.ndarray, ...]:
        """Each row's loss, uncorrelated errors, and each row's relative spread."""
        losses, errors, spreads = np.zeros(errors.shape[1]), errors.copy(), np.ones(errors.shape[1])
        noise_cost(
            self.own, errors, self.step, self.version.form == SHAPED, parameter, losses, spreads
        )
        return losses, errors, spreads

    def _on_all_rows(self, values: np.ndarray) -> np.ndarray:
        if isinstance(self.rows, slice):
            return values
        spread = np.full((len(values), self.family.design.rows), np.nan)
        spread[:, self.rows] = values
        return spread
