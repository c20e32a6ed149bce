"""Fast, unit-free causal discovery with evidence for each edge: a plugin for gCastle."""

from importlib import import_module
from typing import TYPE_CHECKING

from castle_rit._plugin import discovery

if TYPE_CHECKING:
    from castle_rit import datasets
    from castle_rit._runtime.notices import ConvergenceWarning, DataWarning, UndecidedWarning
    from castle_rit.analysis.comparison import Comparison, compare
    from castle_rit.analysis.confidence import EdgeConfidence, edge_confidence
    from castle_rit.analysis.effect import Effect
    from castle_rit.analysis.estimation import estimate_effect
    from castle_rit.host.dag_gnn import DAG_GNN_RIT
    from castle_rit.host.metrics import MetricsConceptDAG
    from castle_rit.host.nonlinear import CDNotears, NotearsNonlinearRIT
    from castle_rit.host.notears import NotearsRIT
    from castle_rit.host.wrapper import RIT
    from castle_rit.results.answers import Pair
    from castle_rit.results.causal_graph import CausalGraph
    from castle_rit.values.knowledge import Knowledge

__all__ = [
    "DAG_GNN_RIT",
    "RIT",
    "CDNotears",
    "CausalGraph",
    "Comparison",
    "ConvergenceWarning",
    "DataWarning",
    "EdgeConfidence",
    "Effect",
    "Knowledge",
    "MetricsConceptDAG",
    "NotearsNonlinearRIT",
    "NotearsRIT",
    "Pair",
    "UndecidedWarning",
    "compare",
    "datasets",
    "edge_confidence",
    "estimate_effect",
]

# Names load on first use: gCastle and torch take seconds to import, and a worker that runs one of
# causal-learn's methods needs neither.
_MODULES = {
    "CDNotears": "host.nonlinear",
    "CausalGraph": "results.causal_graph",
    "Comparison": "analysis.comparison",
    "ConvergenceWarning": "_runtime.notices",
    "DAG_GNN_RIT": "host.dag_gnn",
    "DataWarning": "_runtime.notices",
    "EdgeConfidence": "analysis.confidence",
    "Effect": "analysis.effect",
    "Knowledge": "values.knowledge",
    "MetricsConceptDAG": "host.metrics",
    "NotearsNonlinearRIT": "host.nonlinear",
    "NotearsRIT": "host.notears",
    "Pair": "results.answers",
    "RIT": "host.wrapper",
    "UndecidedWarning": "_runtime.notices",
    "compare": "analysis.comparison",
    "edge_confidence": "analysis.confidence",
    "estimate_effect": "analysis.estimation",
}


def __getattr__(name: str) -> object:
    if name == "datasets":
        return import_module("castle_rit.datasets")
    if name not in _MODULES:
        raise AttributeError(f"module 'castle_rit' has no attribute {name!r}")
    return getattr(import_module(f"castle_rit.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})


discovery.install()
