"""Fitted laws of a concept given its parents. They are frozen, and hold no rows."""
