"""Graphs, blocks, knowledge and evidence: the plain values that pass between layers."""
