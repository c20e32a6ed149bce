"""The plain values that pass between layers, and the few helpers that all layers share."""
