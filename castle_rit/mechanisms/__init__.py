"""Models of one concept given its parents, and the scales and features that they share."""
