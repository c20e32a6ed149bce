"""Columns as features: their scales and curves, and the Gram matrix of a table.

A *view* is a choice of scale for a whole family: as given, without extremes, logarithms or ranks.
A *version* is one concept in one view. An *atom* is a value that many rows share. A cell is *void*
if its value is disregarded as a cause: an extreme, or a code such as 999.
"""
