"""The search over causal orders: its moves, the scores that it runs under, and its stages."""
