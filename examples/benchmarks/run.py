"""Regenerate the tables in docs/. Finished runs are stored, so an interrupted command resumes."""

import argparse
import logging
import os
import re
import warnings
from pathlib import Path

DOCS = Path(__file__).parents[2] / "docs"


def write_into_docs(name, text):
    block = re.compile(rf"(<!-- {name} -->\n).*?(<!-- end -->)", re.S)
    for page in DOCS.glob("*.md"):
        old = page.read_text(encoding="utf-8")
        if block.search(old):
            page.write_text(block.sub(lambda m: f"{m[1]}{text}\n{m[2]}", old), encoding="utf-8")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", help="by default, all")
    parser.add_argument("--data", help="the folder of public data (see docs/benchmarks.md)")
    parser.add_argument("--full", action="store_true", help="the whole grids, which take days")
    arguments = parser.parse_args()
    if arguments.data:
        os.environ["BENCHMARK_DATA"] = arguments.data
    # These are read at import, so they come before it.
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", TQDM_DISABLE="1")
    logging.disable(logging.INFO)

    import accuracy  # noqa: F401
    import honesty  # noqa: F401
    import papers  # noqa: F401
    import speed  # noqa: F401
    from ours import warm_up
    from records import TABLES

    if unknown := set(arguments.tables) - set(TABLES):
        parser.error(f"no table {', '.join(unknown)}; choose from {', '.join(TABLES)}")
    warnings.simplefilter("ignore")
    warm_up()
    for name in arguments.tables or TABLES:
        try:
            text = TABLES[name](arguments.full)
        except FileNotFoundError as error:
            print(f"Skipped {name}: {error}")
            continue
        print(f"## {name}\n{text}\n", flush=True)
        write_into_docs(name, text)


if __name__ == "__main__":
    main()
