"""Beliefs about directions, from the columns' names."""
