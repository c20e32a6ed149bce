"""The keywords that all learners share, and the checks on any keyword's value."""

from collections.abc import Hashable, Mapping, Sequence
from math import inf
from numbers import Integral, Real
from typing import Any, Literal, TypedDict

import numpy as np
from castle.common.priori_knowledge import PrioriKnowledge

from castle_rit.gradient.acyclicity import Aggregation
from castle_rit.inputs.concepts import Concepts
from castle_rit.values.knowledge import Constraints, Knowledge


class Options(TypedDict, total=False):
    """docs/api.md describes each."""

    concepts: Concepts | None
    orientation: Literal["search", "pairwise"] | None
    edge_penalty: float
    alpha: float
    regressor: Any
    aggregation: Aggregation
    standardize: bool
    column_types: Mapping[Hashable, str] | None
    encoders: Mapping[Hashable, Any] | None
    priori_knowledge: Knowledge | PrioriKnowledge | None
    seed: int | None
    progress: bool
    n_jobs: int


DEFAULTS: Options = {
    "concepts": None,
    "orientation": "search",
    "edge_penalty": 1.0,
    "alpha": 0.05,
    "regressor": None,
    "aggregation": "sum",
    "standardize": True,
    "column_types": None,
    "encoders": None,
    "priori_knowledge": None,
    "seed": 42,
    "progress": True,
    "n_jobs": -1,
}


def check_choice(keyword: str, value: object, choices: Sequence[object]) -> None:
    if value not in choices:
        raise ValueError(f"{keyword} must be one of {list(choices)}, not {value!r}.")


def check_number(
    keyword: str, value: Any, least: float = 0, below: float = inf, strict: bool = False
) -> None:
    """`strict` excludes `least` itself."""
    if (
        not isinstance(value, Real)
        or not least <= float(value) < below
        or (strict and value == least)
    ):
        bounds = f"{'above' if strict else 'at least'} {least}"
        bounds += f" and below {below}" if below < inf else ""
        raise ValueError(f"{keyword} must be a number {bounds}, not {value!r}.")


def check_count(keyword: str, value: Any, least: int = 1) -> None:
    if not isinstance(value, Integral) or int(value) < least:
        raise ValueError(f"{keyword} must be a whole number, at least {least}, not {value!r}.")


def check_jobs(value: Any) -> None:
    if not isinstance(value, Integral) or value == 0:
        raise ValueError(f"n_jobs must be a number of threads, or -1 for every core, not {value!r}.")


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
    linked = (matrix == 1) & (matrix.T == 1) & ~required & ~required.T
    return Constraints.checked(required, forbidden, linked, names)
