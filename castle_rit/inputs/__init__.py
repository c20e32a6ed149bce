"""From the table that the user has to validated, encoded blocks."""
