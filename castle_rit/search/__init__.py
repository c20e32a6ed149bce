"""The search over causal orders. It knows a `Score`, and nothing of data or mechanisms."""
