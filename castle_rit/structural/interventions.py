"""`do=`: what the user sets, as actions on the nodes' cells."""

from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_list_like

from castle_rit._runtime.notices import listing
from castle_rit.structural.codings import Levels, Numbers
from castle_rit.structural.network import Action, Network, Rows
from castle_rit.structural.nodes import Node
from castle_rit.structural.wide import Wide
from castle_rit.values.names import position_of


def node_named(network: Network, name: Hashable, source: str) -> int:
    names = [node.name for node in network.nodes.values()]
    return list(network.nodes)[position_of(names, "concept", source, by_position=False)(name)]


def actions_of(
    network: Network, do: Any, places: np.ndarray, labels: pd.Index | None = None
) -> dict[int, Action]:
    """`places` has each row's place among the user's rows, or -1 for one that is left alone.
    `labels` are those of the user's rows."""
    if not isinstance(do, Mapping | None):
        raise TypeError("do must be a dict from concepts to values, as in do={'price': 2.5}.")
    found = {node_named(network, name, "do"): value for name, value in (do or {}).items()}
    return {
        j: _action(network.nodes[j], _aligned(network.nodes[j], value, labels), places)
        for j, value in found.items()
    }


def _aligned(node: Node, value: Any, labels: pd.Index | None) -> Any:
    """Values that carry all the rows' labels go to the rows by label, as in pandas."""
    # For a concept of several cells, a Series may be one row.
    kinds = pd.DataFrame if isinstance(node.coding, Wide) else pd.DataFrame | pd.Series
    if labels is None or not isinstance(value, kinds) or not value.index.is_unique:
        return value
    return value.loc[labels] if {*labels} <= {*value.index} else value


def _action(node: Node, value: Any, places: np.ndarray) -> Action:
    if node.is_compressed:
        raise ValueError(
            f"do cannot set {node.name!r}: it is compressed, so the model does not know its own "
            "columns. Make the column that you want to set a concept of its own."
        )
    fixed = None if callable(value) else _cells(node, value, int(places.max()) + 1)

    def act(rows: Rows, natural: np.ndarray) -> np.ndarray:
        if not (is_set := places[rows] >= 0).any():
            return natural
        cells = natural.copy()
        if fixed is not None:
            cells[is_set] = fixed[places[rows][is_set] % len(fixed)]
        else:
            frame = pd.DataFrame(node.coding.decode(natural[is_set]), places[rows][is_set])
            given = value(frame if frame.shape[1] > 1 else frame.iloc[:, 0])
            cells[is_set] = _cells(node, given, len(frame))
        return cells

    return act


def _cells(node: Node, value: Any, rows: int) -> np.ndarray:
    """Of one value for all the rows, or of one for each."""
    frame = _frame(node, value)
    if len(frame) not in (1, rows):
        raise ValueError(f"do gives {node.name!r} {len(frame):,} values, for {rows:,} rows.")
    try:
        cells, seen, novel = node.coding.encode(frame)
    except ValueError as error:
        if not isinstance(node.coding, Numbers):
            raise
        kind = "dates" if node.coding.is_date else "finite numbers"
        given = listing(frame[node.coding.columns[0]], 3)
        raise ValueError(f"do must give {node.name!r} {kind}, not {given}.") from error
    if novel.any() and isinstance(node.coding, Levels):
        new, known = (
            listing(x.squeeze(axis=1).to_numpy().tolist())
            for x in (frame[novel][:1], node.coding.examples)
        )
        raise ValueError(
            f"do sets {node.name!r} to {new}, which the data never had. It had {known}."
        )
    if not seen.all():
        raise ValueError(f"do gives {node.name!r} a gap, or a label that the data never had.")
    return cells


def _frame(node: Node, value: Any) -> pd.DataFrame:
    columns = list(node.coding.columns)
    if isinstance(value, Mapping):
        value = pd.DataFrame(value if any(map(is_list_like, value.values())) else [value])
    if isinstance(value, pd.DataFrame):
        if absent := [name for name in columns if name not in value]:
            raise ValueError(f"do gives {node.name!r} no value for {listing(absent)}.")
        return value
    if len(columns) > 1:
        if np.shape(value)[-1:] != (len(columns),):
            raise ValueError(f"do must give {node.name!r} a value for each of {listing(columns)}.")
        return pd.DataFrame(list(value) if np.ndim(value) > 1 else [list(value)], columns=columns)
    is_one = not is_list_like(value) or (
        isinstance(node.coding, Wide) and not any(map(is_list_like, value))
    )
    cells = [value] if is_one else list(value) if isinstance(node.coding, Wide) else value
    return pd.Series(cells, name=columns[0]).to_frame()
