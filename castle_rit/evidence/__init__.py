"""What the data says of each edge: tests, verdicts and slopes."""
