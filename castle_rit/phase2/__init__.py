"""Phase 2: orient and mend the graph by the independence of its residuals."""
