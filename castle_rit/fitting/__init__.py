"""Fits each mechanism to a family of a table, scores it, and gives its conditional."""
