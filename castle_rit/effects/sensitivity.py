"""How strong a hidden confounder must be to explain an effect away (Cinelli and Hazlett, 2020)."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np

from castle_rit.values.stored import Stored


@dataclass(frozen=True, repr=False)
class Sensitivity(Stored):
    """A confounder's strength is the share of the unexplained variance that it accounts for, in
    the cause and in the effect alike.

    Attributes
    ----------
    needed : float
        The strength that would bring the estimate to 0.
    strongest : float
        That of `concept`, the strongest of those that were adjusted for. 0 if there are none.
    concept
    """

    needed: float
    strongest: float
    concept: Hashable

    def __repr__(self) -> str:
        seen = f"; the strongest seen one, {self.concept!r}, explains {self.strongest:.1%}"
        return (
            f"To explain it away, a hidden confounder must explain {self.needed:.1%} of what is "
            f"left of both the cause and the effect{seen * (self.concept is not None)}."
        )


def sensitivity_of(relative: float, shares: np.ndarray, names: Sequence[Hashable]) -> Sensitivity:
    """`relative` is the estimate over its exposure, and `shares` each named concept's partial R²
    with the effect and with the cause."""
    shares = shares.clip(0, 1 - 1e-9)
    seen = [_strength(np.sqrt(effect * cause / (1 - cause))) for effect, cause in shares]
    concept = names[int(np.argmax(seen))] if seen else None
    return Sensitivity(_strength(abs(relative)), max(seen, default=0.0), concept)


def _strength(bias: float) -> float:
    """The s at which s / sqrt(1 - s) is this relative bias."""
    return float(2 * bias / (bias + np.hypot(bias, 2)))
