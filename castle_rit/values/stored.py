"""Pickles that carry a format version, so that a later release can open them."""

from pickle import UnpicklingError
from typing import Any

State = dict[str, Any]

# Raise this whenever a stored class gains, loses or reinterprets an attribute, and give that class
# a step in `_upgraded`. Format 1 is release 0.1.0's, which wrote no version.
FORMAT = 3
KEY = "_format"


class Stored:
    """Writes the format beside an object's attributes, and upgrades older ones on loading."""

    def __getstate__(self) -> State:
        return vars(self) | {KEY: FORMAT}

    def __setstate__(self, state: State) -> None:
        state = dict(state)
        stored = state.pop(KEY, 1)
        if stored > FORMAT:
            raise UnpicklingError(
                f"A newer castle_rit wrote this pickle, in format {stored}. The installed one "
                f"reads formats up to {FORMAT}. Upgrade castle-rit to open it."
            )
        for target in range(stored + 1, FORMAT + 1):
            state = self._upgraded(state, target)
        vars(self).update(state)  # a frozen dataclass refuses setattr

    @classmethod
    def _upgraded(cls, state: State, target: int) -> State:
        """The attributes in format `target`, from those in the format before it."""
        return state
