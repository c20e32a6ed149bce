"""Turns rows with gaps, times, subjects and conditions into ones that the search can take."""
