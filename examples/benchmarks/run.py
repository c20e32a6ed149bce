"""Regenerate the tables in docs/. The slow peers' (slow_*) are made only when named.

Finished runs are stored, so an interrupted command resumes.
"""

from importlib import import_module

import command
from pages import TABLES, write_into_docs

MODULES = [
    "boards",
    "accuracy",
    "honesty",
    "chances",
    "row_tables",
    "series_tables",
    "effects",
    "speed",
    "papers",
]
MODULES += [
    "real_effects",
    "model_tables",
    "advice_tables",
    "cd_protocol",
    "slow_tables",
    "headlines",
]


def main():
    parser = command.parser_for(__doc__)
    parser.add_argument("--full", action="store_true", help="the whole grids, which take days")
    arguments = parser.parse_args()
    command.set_up(arguments)
    for module in MODULES:
        import_module(module)
    names = arguments.names or [name for name in TABLES if not name.startswith("slow_")]
    command.print_tables(
        parser, names, TABLES, lambda name: TABLES[name](arguments.full), write_into_docs
    )


if __name__ == "__main__":
    main()
