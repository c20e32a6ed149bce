"""Fast, unit-free causal discovery with evidence for each edge: a plugin for gCastle."""

from castle_rit._plugin import discovery

# isort: split
# Names load on first use: gCastle and torch take seconds to import, and a worker that runs one of
# causal-learn's methods needs neither.
lazy from castle_rit import datasets
lazy from castle_rit._runtime.notices import ConvergenceWarning, DataWarning, UndecidedWarning
lazy from castle_rit.advice.language_model import beliefs_from_language_model
lazy from castle_rit.advice.names import beliefs_from_names
lazy from castle_rit.analysis.comparison import Comparison, compare
lazy from castle_rit.analysis.confidence import EdgeConfidence, edge_confidence
lazy from castle_rit.analysis.effect import Effect
lazy from castle_rit.analysis.estimation import estimate_effect
lazy from castle_rit.analysis.graph_check import GraphCheck, check_graph
lazy from castle_rit.analysis.model import StructuralModel, fit_model
lazy from castle_rit.host.dag_gnn import DAG_GNN_RIT
lazy from castle_rit.host.metrics import MetricsConceptDAG
lazy from castle_rit.host.nonlinear import CDNotears, NotearsNonlinearRIT
lazy from castle_rit.host.notears import NotearsRIT
lazy from castle_rit.host.wrapper import RIT
lazy from castle_rit.results.answers import Pair
lazy from castle_rit.results.causal_graph import CausalGraph
lazy from castle_rit.values.knowledge import Knowledge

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
    "GraphCheck",
    "Knowledge",
    "MetricsConceptDAG",
    "NotearsNonlinearRIT",
    "NotearsRIT",
    "Pair",
    "StructuralModel",
    "UndecidedWarning",
    "beliefs_from_language_model",
    "beliefs_from_names",
    "check_graph",
    "compare",
    "datasets",
    "edge_confidence",
    "estimate_effect",
    "fit_model",
]

discovery.install()
