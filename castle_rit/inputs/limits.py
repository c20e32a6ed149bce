"""The sizes past which a table is refused. docs/data.md gives the reasons."""

from castle_rit.values.sizes import FEW_ROWS

MIN_ROWS = FEW_ROWS
MAX_ROWS = 20_000_000
MAX_CELLS = 250_000_000
MAX_COLUMNS = 20_000
MAX_CONCEPTS = 3_000
MAX_ENCODED_COLUMNS = MAX_CONCEPTS
MAX_LEVELS = 1_000
MAX_ENVIRONMENTS = 200
MAX_LAG = 400
MAX_NEURAL_COLUMNS = 400
MAX_PROMPTED_COLUMNS = 200


def check_limit(count: int, limit: int, what: str, cure: str) -> None:
    if count > limit:
        raise ValueError(f"The table has {count:,} {what}; the limit is {limit:,}. {cure}")


def check_size(rows: int, columns: int) -> None:
    check_limit(rows, MAX_ROWS, "rows", "Use a sample of the rows.")
    check_limit(columns, MAX_COLUMNS, "columns", "Are rows and columns swapped?")
    check_limit(rows * columns, MAX_CELLS, "cells", "Use a sample of the rows.")


def check_rows(rows: int) -> None:
    if rows < MIN_ROWS:
        raise ValueError(
            f"Too few rows: the table has {rows} usable ones, and at least {MIN_ROWS} are needed. "
            "Each row must be one observation."
        )
