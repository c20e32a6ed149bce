"""Mechanisms as scores for the search: what a family costs, and which steps are worth trying."""
