"""The fitted model of a whole table, and what can be asked of it."""
