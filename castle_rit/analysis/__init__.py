"""Comparisons with other methods, and confidence from resampling."""
