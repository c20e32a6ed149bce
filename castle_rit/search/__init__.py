"""The search over causal orders: its moves, the scores that it runs under, and its stages.

A *family* is a child with its parents. Its *cost* is a negative log-likelihood in nats, plus the
*charges* for its complexity. Its *marks* rank the parents to try adding or dropping. A concept is
*given* if nothing may cause it, and *flexible* if it has the full score and not the quick one.
"""
