"""Columns as features: their scales and curves, and the Gram matrix of a table."""
