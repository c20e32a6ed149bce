"""All compiled code. It imports only numpy and numba, so these sources alone key its cache."""
