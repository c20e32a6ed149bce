"""The sections of the page, its style and its script."""
