"""The effect of one concept on another: what to adjust for, the estimate and its interval."""
