"""Bundled data and graphs, and seeded simulators."""

from castle_rit.datasets.bundled import NETWORKS, load_network, load_nhefs, load_sachs
from castle_rit.datasets.concepts import simulate_latent_concepts, simulate_vector_concepts
from castle_rit.datasets.lawn import lawn_result, simulate_lawn
from castle_rit.datasets.random_graphs import random_dag
from castle_rit.datasets.rows import (
    simulate_experiments,
    simulate_series,
    simulate_subjects,
    with_gaps,
)
from castle_rit.datasets.scalars import simulate_linear, simulate_nonlinear
from castle_rit.datasets.tables import simulate_films, simulate_mixed

__all__ = [
    "NETWORKS",
    "lawn_result",
    "load_network",
    "load_nhefs",
    "load_sachs",
    "random_dag",
    "simulate_experiments",
    "simulate_films",
    "simulate_latent_concepts",
    "simulate_lawn",
    "simulate_linear",
    "simulate_mixed",
    "simulate_nonlinear",
    "simulate_series",
    "simulate_subjects",
    "simulate_vector_concepts",
    "with_gaps",
]
