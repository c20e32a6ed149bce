"""The columns of a result's tables, and a table as HTML for a notebook."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

PAIR: dict[str, type] = {"cause": object, "effect": object}
SIZES: dict[str, type] = {"strength": float, "coefficient": float}
EDGES = (
    PAIR | SIZES | {"adjacency": float, "probability": float, "direction": object, "change": object}
)
EDGES |= dict.fromkeys(["hsic_forward", "hsic_backward", "p_forward", "p_backward"], float)
EDGES |= {"poor_fit": bool}
LAGGED_EDGES = (
    PAIR | {"lag": int} | SIZES | {"probability": float, "p_forward": float, "poor_fit": bool}
)
CONFOUNDED: dict[str, type] = {"one": object, "other": object, "probability": float}
SHIFTS: dict[str, type] = {
    "environment": object,
    "concept": object,
    "change": object,
    "evidence": float,
    "given": bool,
}
CONFLICTS = PAIR | {"data_shows": object}
DRIVERS: dict[str, type] = {
    "cause": object,
    "lag": int,
    "direct": bool,
    "total_effect": float,
    "standardised": float,
    "probability": float,
    "paths": object,
}


def typed(rows: Iterable[tuple], columns: dict[str, type]) -> pd.DataFrame:
    """A table that has its columns' types even when empty, and keeps each name as it was given."""
    cells = list(zip(*rows)) or [()] * len(columns)
    arrays: dict[str, np.ndarray] = {
        name: np.fromiter(own, kind) for (name, kind), own in zip(columns.items(), cells)
    }
    return pd.DataFrame(
        {
            name: pd.Series(own, dtype=object) if own.dtype == object else own
            for name, own in arrays.items()
        }
    )


def html_table(table: pd.DataFrame, caption_html: str, index: bool = False) -> str:
    """The classes keep a notebook from typesetting the `$` in a name as mathematics."""
    body = table.to_html(index=index, max_rows=60, na_rep="", float_format="{:.3g}".format)
    return f'<div class="tex2jax_ignore mathjax_ignore"><p>{caption_html}</p>{body}</div>'
