"""Comparisons, confidence from resampling, and effect estimates."""
