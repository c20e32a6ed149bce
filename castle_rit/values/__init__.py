"""The plain values that pass between layers."""
