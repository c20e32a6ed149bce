"""What the two commands share: their arguments, one thread, and the loop over tables."""

import argparse
import logging
import os
import warnings


def parser_for(description):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("names", nargs="*", help="the tables to make")
    parser.add_argument("--data", help="the folder of public data (see docs/benchmarks.md)")
    return parser


def set_up(arguments):
    """Comes before the numerical libraries are imported, since they read these once."""
    if arguments.data:
        os.environ["BENCHMARK_DATA"] = arguments.data
    for library in "OMP", "OPENBLAS", "MKL", "RAYON":
        os.environ[f"{library}_NUM_THREADS"] = "1"
    os.environ.update(ANDREY_NUM_WORKERS="1", TQDM_DISABLE="1")
    logging.disable(logging.INFO)


def print_tables(parser, names, choices, make, keep=lambda name, text: None):
    from records import Unfinished

    if unknown := set(names) - set(choices):
        parser.error(f"no table {', '.join(sorted(unknown))}; choose from {', '.join(choices)}")
    warnings.simplefilter("ignore")
    for name in names:
        try:
            text = make(name)
        except (FileNotFoundError, Unfinished) as error:
            print(f"Skipped {name}: {error}\n", flush=True)
            continue
        print(f"## {name}\n{text}\n", flush=True)
        keep(name, text)
