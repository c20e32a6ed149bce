"""The data and graphs that ship with the package. `data/NOTICE` credits them."""

from importlib.resources import files
from os import PathLike

import networkx as nx
import pandas as pd

from castle_rit.host.matrix import LabelledMatrix, labelled

NETWORKS = ("alarm", "andes", "barley", "chain", "hailfinder", "mildew", "munin", "pigs", "sachs")
_DATA = files("castle_rit.datasets") / "data"


def load_network(name: str | PathLike[str]) -> LabelledMatrix:
    """The adjacency matrix of one of `NETWORKS`, or of a CSV file with columns `cause,effect`.

    In a file, a row with an empty effect is an isolated node. Nodes are sorted by name.

    Parameters
    ----------
    name : str or path

    Examples
    --------
    >>> from castle_rit.datasets import load_network
    >>> load_network("alarm").shape
    (37, 37)
    """
    if name == "chain":
        graph = nx.path_graph([f"X{i}" for i in range(1, 8)], nx.DiGraph)
    elif name in NETWORKS:
        lines = (_DATA / f"{name}.adjlist").read_text(encoding="utf-8").splitlines()
        graph = nx.parse_adjlist(lines, create_using=nx.DiGraph)
    elif str(name).lower().endswith(".csv"):
        rows = pd.read_csv(name, dtype=str, keep_default_na=False, usecols=["cause", "effect"])
        graph = nx.DiGraph([(row.cause, row.effect) for row in rows.itertuples() if row.effect])
        graph.add_nodes_from(rows["cause"])
    else:
        raise ValueError(
            f"No network named {name!r} is bundled. Choose from {', '.join(NETWORKS)}, or give the "
            "path of a CSV file with the columns cause,effect."
        )
    names = sorted(graph)
    return labelled(nx.to_numpy_array(graph, names, dtype=int), names)


def load_sachs() -> tuple[pd.DataFrame, LabelledMatrix]:
    """853 cells by 11 proteins (Sachs et al., 2005), and the 17-edge consensus graph.

    Examples
    --------
    >>> from castle_rit.datasets import load_sachs
    >>> load_sachs()[0].shape
    (853, 11)
    """
    with (_DATA / "sachs_cells.csv").open("rb") as file:
        data = pd.read_csv(file)
    truth = load_network("sachs")
    order = truth.columns.get_indexer(data.columns)
    return data, labelled(truth[order][:, order], list(data.columns))


def load_nhefs() -> pd.DataFrame:
    """1,629 smokers, seen in 1971 and again in 1982. Some cells are missing.

    `quit` says who stopped between the two. `weight_gain` (kg), `systolic` and `diastolic` are of
    1982, `died` is by 1992, and the rest are of 1971. `education`, `income`, `exercise` and
    `activity` are rising grades.

    Examples
    --------
    >>> from castle_rit.datasets import load_nhefs
    >>> load_nhefs().shape
    (1629, 17)
    """
    with (_DATA / "nhefs.csv").open("rb") as file:
        return pd.read_csv(file)
