"""Phase 1: a weighted graph by continuous optimisation under concept-level acyclicity."""
