"""The names of columns and concepts, as the user typed them."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from difflib import get_close_matches
from numbers import Integral

import numpy as np

from castle_rit._runtime.notices import listing


def trimmed(name: Hashable) -> Hashable:
    name = name.item() if isinstance(name, np.generic) and name.dtype.kind not in "mM" else name
    return name.strip() if isinstance(name, str) else name


def members_of(pairs: Iterable[tuple[Hashable, Hashable]]) -> dict[Hashable, list[Hashable]]:
    """From (concept, column): the columns of each concept that is not simply one column."""
    groups: dict[Hashable, list[Hashable]] = {}
    for concept, column in pairs:
        groups.setdefault(concept, []).append(column)
    return {name: members for name, members in groups.items() if members != [name]}


def position_of(
    names: Sequence[Hashable], noun: str, source: str, by_position: bool = True
) -> Callable[[Hashable], int]:
    """A look-up by name or, where no name is a number, by position. `source` is who asks."""
    positions = {trimmed(name): i for i, name in enumerate(names)}
    by_position &= not any(isinstance(name, Integral) for name in names)

    def position(name: Hashable) -> int:
        if isinstance(name, Hashable) and trimmed(name) in positions:
            return positions[trimmed(name)]
        if by_position and isinstance(name, Integral) and 0 <= int(name) < len(names):
            return int(name)
        close = get_close_matches(str(name), [str(known) for known in names], n=1)
        hint = f"Did you mean {close[0]!r}?" if close else f"The {noun}s are {listing(names)}."
        raise ValueError(f"{source} names an unknown {noun}, {trimmed(name)!r}. {hint}")

    return position
