"""Threads, progress and warnings. It knows nothing of causal discovery."""
