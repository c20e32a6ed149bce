"""Which columns make up which concept."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

from pandas.api.types import is_list_like

from castle_rit.values.names import position_of

Concepts = Mapping[Hashable, Any]


def group_columns(
    columns: Sequence[Hashable], concepts: Concepts | None
) -> dict[Hashable, list[Hashable]]:
    """Every concept with its columns, ordered by first column. Other columns stand alone."""
    check_mapping(concepts, "concepts", "concept names to their columns")
    position = position_of(columns, "column", "concepts")
    owners: dict[int, Hashable] = {}
    for name, members in (concepts or {}).items():
        members = list(members) if is_list_like(members) else [members]
        if not members:
            raise ValueError(f"Concept {name!r} has no columns. Give it some, or remove it.")
        for at in map(position, members):
            if owners.setdefault(at, name) != name:
                raise ValueError(
                    f"Column {columns[at]!r} is in two concepts, {owners[at]!r} and {name!r}. Keep "
                    "it in one."
                )
    groups: dict[Hashable, list[Hashable]] = {}
    for at, column in enumerate(columns):
        if at not in owners and column in (concepts or {}):
            raise ValueError(
                f"Concept {column!r} has the name of a column that is not in it. Rename the "
                "concept, or add the column to it."
            )
        groups.setdefault(owners.get(at, column), []).append(column)
    return groups


def check_mapping(value: object, keyword: str, what: str) -> None:
    if value is not None and not isinstance(value, Mapping):
        raise TypeError(f"{keyword} must be a dict from {what}, not {type(value).__name__}.")
