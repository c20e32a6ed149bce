"""The checks on a keyword's value, and prior knowledge in gCastle's forms."""

from collections.abc import Hashable, Mapping, Sequence
from functools import cache
from inspect import signature
from math import inf
from numbers import Integral, Real
from typing import Any

import numpy as np
from castle.common import BaseLearner
from castle.common.priori_knowledge import PrioriKnowledge
from scipy.special import logit

from castle_rit.inputs.limits import MAX_LAG
from castle_rit.values.blocks import EncodedTable
from castle_rit.values.knowledge import Constraints, Knowledge, NamedEdge
from castle_rit.values.names import position_of, trimmed


def shown(value: object) -> str:
    """A keyword's value for a `repr`. gCastle's objects would show only their addresses."""
    if isinstance(value, PrioriKnowledge):
        return f"PrioriKnowledge({len(value.matrix)})"
    if isinstance(value, BaseLearner) and type(value).__repr__ is object.__repr__:
        given = (
            (name, getattr(value, name, p.default), p.default)
            for name, p in signature(type(value)).parameters.items()
        )
        changed = [
            f"{name}={own!r}"
            for name, own, usual in given
            if isinstance(own, str | Real) and own != usual
        ]
        return f"{type(value).__name__}({', '.join(changed)})"
    return repr(value)


def check_choice(keyword: str, value: object, choices: Sequence[object]) -> None:
    if value not in choices:
        raise ValueError(f"{keyword} must be one of {list(choices)}, not {value!r}.")


def check_number(
    keyword: str, value: Any, least: float = 0, below: float = inf, strict: bool = False
) -> None:
    """`strict` excludes `least` itself."""
    inside = isinstance(value, Real) and least <= float(value) < below
    if not inside or (strict and value == least):
        bounds = f"{'above' if strict else 'at least'} {least}"
        bounds += f" and below {below}" if below < inf else ""
        raise ValueError(f"{keyword} must be a number {bounds}, not {value!r}.")


def check_count(keyword: str, value: Any, least: int = 1) -> None:
    if not isinstance(value, Integral) or int(value) < least:
        raise ValueError(f"{keyword} must be a whole number, at least {least}, not {value!r}.")


def check_jobs(value: Any) -> None:
    if not isinstance(value, Integral) or value == 0:
        raise ValueError(
            f"n_jobs must be a number of threads, or -1 for every core, not {value!r}."
        )


def check_lags(value: Any) -> None:
    is_count = isinstance(value, Integral) and 0 <= int(value) <= MAX_LAG
    if not is_count and not (isinstance(value, str) and value == "auto"):
        raise ValueError(
            f"lags must be 'auto' or a whole number from 0 to {MAX_LAG}, not {value!r}."
        )


def check_season(value: Any) -> None:
    if value is None or (isinstance(value, str) and value == "auto"):
        return
    if not all(
        isinstance(steps, Real) and 2 <= float(steps) < inf for steps in np.ravel(value).tolist()
    ):
        raise ValueError(
            "season must be 'auto', None, or the lengths of cycles in steps, each at least 2, "
            f"not {value!r}."
        )


def drawn_seed(seed: int | None) -> int:
    """A seed that every library accepts; a fresh one for None."""
    if seed is None:
        return int(np.random.default_rng().integers(2**31))
    check_count("seed", seed, least=0)
    return int(seed) % 2**32


def constraints_from(knowledge: object, names: Sequence[Hashable]) -> Constraints:
    """Either kind of prior knowledge, checked, as matrices over `names`."""
    if knowledge is None:
        return Constraints.none(len(names))
    if isinstance(knowledge, Knowledge):
        return knowledge.constraints(names)
    if not isinstance(knowledge, PrioriKnowledge):
        raise TypeError("priori_knowledge must be a Knowledge or gCastle's PrioriKnowledge.")
    matrix = np.asarray(knowledge.matrix)
    if len(matrix) != len(names):
        raise ValueError(
            f"The PrioriKnowledge has {len(matrix)} nodes, but the table has {len(names)} concepts."
        )
    # The matrix keeps only the last word on a pair, and writes "adjacent" as 1 both ways.
    required, forbidden = (matrix == 1) & (matrix.T != 1), matrix == 0
    for marks, edges in (
        (required, knowledge.required_edges),
        (forbidden, knowledge.forbidden_edges),
    ):
        for cause, effect in edges:
            marks[cause, effect] = True
    linked = (matrix == 1) & (matrix.T == 1) | required & required.T
    return Constraints.checked(required & ~required.T, forbidden, linked, names)


def belief_odds(
    beliefs: Mapping[NamedEdge, float], table: EncodedTable, roles: Sequence[Hashable]
) -> np.ndarray:
    """The log-odds of each direction between two blocks. A column stands for its concept, which
    gets the mean of its columns' beliefs. The `roles` are no nodes, and their beliefs are idle."""
    owners = {reading.column: reading.concept for reading in table.readings}
    owners |= {name: name for name in (*table.names, *map(trimmed, roles)) if name is not None}
    blocks = {block.name: j for j, block in enumerate(table.blocks)}
    position, names = position_of([*owners], "concept", "A belief", False), [*owners.values()]
    place = cache(lambda name: blocks.get(names[position(name)], -1))
    cells = tuple(np.array([(place(a), place(b)) for a, b in beliefs]).T)
    sums, counts = np.zeros((2, len(blocks) + 1, len(blocks) + 1))
    np.add.at(sums, cells, logit([*beliefs.values()]))
    np.add.at(counts, cells, 1)
    return ((sums - sums.T) / (counts + counts.T).clip(1))[:-1, :-1]
